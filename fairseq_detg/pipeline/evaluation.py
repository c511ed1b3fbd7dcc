"""Translates test sets and scores them with sacreBLEU."""

import json
from collections.abc import Sequence
from pathlib import Path

from fairseq_detg.pipeline.sacrebleu_metrics import bleu_metric, chrf_metric
from fairseq_detg.progress import tracked
from fairseq_detg.text.lines import write_lines
from fairseq_detg.training.corpus.sets import HeldOutSet
from fairseq_detg.translator import Translator

SCORES_FILE = "scores.json"


def evaluate(system: Path, sets: Sequence[HeldOutSet], folder: Path, threads: int) -> None:
    translator = Translator.load(system, check_tags=False)
    language = translator.decoder.system.target_lang
    scores = {}
    for held_out in sets:
        title, size = f"translating {held_out.name}", len(held_out.trees)
        lines = list(tracked(translator.stream(held_out.trees, threads), title, size))
        write_lines(folder / f"{held_out.name}.txt", lines)
        if lines and held_out.references:
            metric = bleu_metric(language)
            cased = bleu_metric(language, lowercase=False).corpus_score(lines, held_out.references)
            bleu = metric.corpus_score(lines, held_out.references)
            scores[held_out.name] = {
                "bleu": bleu.score,
                "cased_bleu": cased.score,
                "chrf": chrf_metric().corpus_score(lines, held_out.references).score,
                "length_ratio": bleu.ratio,
                "signature": str(metric.get_signature()),
            }
    write_lines(folder / SCORES_FILE, [json.dumps(scores, indent=2)])


def score_lines(folder: Path) -> list[str]:
    return [
        f"{name}: BLEU {s['bleu']:.2f} (cased {s['cased_bleu']:.2f}), chrF {s['chrf']:.2f}, "
        f"length ratio {s['length_ratio']:.3f} ({s['signature']})"
        for name, s in json.loads((folder / SCORES_FILE).read_bytes()).items()
    ]
