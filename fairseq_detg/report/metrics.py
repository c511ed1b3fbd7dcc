"""sacreBLEU's metrics as this project sets them up."""

from collections.abc import Sequence

import numpy as np
from sacrebleu import BLEU, CHRF

from fairseq_detg.storage import Array

Lines = Sequence[str]


def bleu_metric(language: str, lowercase: bool = True, sentences: bool = False) -> BLEU:
    tokenize = "zh" if language in ("zh", "ja") else "13a"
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
