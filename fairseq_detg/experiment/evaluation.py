"""Translates test sets and scores them with sacreBLEU."""

import json
from collections.abc import Sequence
from pathlib import Path

from sacrebleu import BLEU, CHRF

from fairseq_detg.corpus.sets import HeldOutSet
from fairseq_detg.corpus.text import write_lines
from fairseq_detg.corpus.tokenizer import Detokenizer
from fairseq_detg.decoder.translator import Translator
from fairseq_detg.progress import tracked

SCORES_FILE = "scores.json"


def evaluate(system: Path, sets: Sequence[HeldOutSet], folder: Path, threads: int) -> None:
    translator = Translator(system)
    language = translator.system.target_lang
    detokenize = Detokenizer(language)
    scores = {}
    for held_out in sets:
        lists = translator.translate(held_out.trees, threads=threads)
        title = f"translating {held_out.name}"
        lines = [detokenize(best.words) for (best,) in tracked(lists, title, len(held_out.trees))]
        write_lines(folder / f"{held_out.name}.txt", lines)
        if lines and held_out.references:
            metric = BLEU(lowercase=True, force=True, tokenize="zh" if language == "zh" else "13a")
            bleu = metric.corpus_score(lines, held_out.references)
            scores[held_out.name] = {
                "bleu": bleu.score,
                "chrf": CHRF(lowercase=True).corpus_score(lines, held_out.references).score,
                "length_ratio": bleu.ratio,
                "signature": str(metric.get_signature()),
            }
    write_lines(folder / SCORES_FILE, [json.dumps(scores, indent=2)])


def score_lines(folder: Path) -> list[str]:
    return [
        f"{name}: BLEU {s['bleu']:.2f}, chrF {s['chrf']:.2f}, "
        f"length ratio {s['length_ratio']:.3f} ({s['signature']})"
        for name, s in json.loads((folder / SCORES_FILE).read_bytes()).items()
    ]
