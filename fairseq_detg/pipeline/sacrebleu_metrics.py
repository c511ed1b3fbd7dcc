"""sacreBLEU's metrics as this project sets them up."""

from collections.abc import Sequence

import numpy as np
from sacrebleu import BLEU, CHRF

from fairseq_detg.storage import Array
from fairseq_detg.text.languages import Language

Lines = Sequence[str]

# By script, for those without spaces. sacreBLEU's "zh" leaves a run of kana in one piece, and its
# other tokenisers for these languages need a download.
_TOKENIZERS = {
    **dict.fromkeys(("Hans", "Hant", "Hani"), "zh"),
    **dict.fromkeys(
        ("Jpan", "Hrkt", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"), "char"
    ),
}


def bleu_metric(language: str, lowercase: bool = True, sentences: bool = False) -> BLEU:
    tokenize = _TOKENIZERS.get(Language.of(language).script or "", "13a")
    return BLEU(lowercase, force=True, tokenize=tokenize, effective_order=sentences)


def chrf_metric() -> CHRF:
    return CHRF(lowercase=True)


def sentence_statistics(lines: Lines, references: Sequence[Lines], language: str) -> Array:
    """A row for each line: its own BLEU, its length, its reference's, then matches and totals."""
    metric = bleu_metric(language, sentences=True)
    scores = (
        metric.sentence_score(line, several)
        for line, *several in zip(lines, *references, strict=True)
    )
    return np.array([[s.score, s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores])
