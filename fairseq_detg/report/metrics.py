"""sacreBLEU's metrics as this project sets them up, and tests of significance."""

from collections.abc import Sequence

import numpy as np
from sacrebleu import BLEU, CHRF
from sacrebleu.significance import PairedTest
from scipy.stats import binomtest

from fairseq_detg.storage import Array

Lines = Sequence[str]

_ORDER = 4


def bleu_metric(language: str, lowercase: bool = True, sentences: bool = False) -> BLEU:
    tokenize = "zh" if language in ("zh", "ja") else "13a"
    return BLEU(lowercase, force=True, tokenize=tokenize, effective_order=sentences)


def chrf_metric() -> CHRF:
    return CHRF(lowercase=True)


def paired_bootstrap(
    baseline: Lines, lines: Lines, references: Sequence[Lines], language: str
) -> float:
    """The p-value of the difference in BLEU."""
    systems = [("baseline", baseline), ("system", lines)]
    _, results = PairedTest(systems, {"BLEU": bleu_metric(language)}, references, "bs")()
    return 1.0 if baseline == lines else float(results["BLEU"][1].p_value)  # type: ignore


def sentence_statistics(lines: Lines, references: Sequence[Lines], language: str) -> Array:
    """A row for each line: its own BLEU, its length, its reference's, then matches and totals."""
    metric = bleu_metric(language, sentences=True)
    scores = (
        metric.sentence_score(line, several)
        for line, *several in zip(lines, *references, strict=True)
    )
    return np.array([[s.score, s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores])


def sign_test(baseline: Array, system: Array) -> tuple[int, int, float]:
    """Wins, losses and their p-value (Collins et al. 2005), from `sentence_statistics`.

    A sentence wins if putting it among the baseline's others raises their BLEU.
    """

    def bleu(row: Array) -> float:
        _, length, reference, *ngrams = row.tolist()
        return BLEU.compute_bleu(ngrams[:_ORDER], ngrams[_ORDER:], length, reference, "exp").score

    baseline, system = baseline.astype(int), system.astype(int)
    total = baseline.sum(0)
    changes = np.array([bleu(total + gap) for gap in system - baseline]) - bleu(total)
    wins, losses = int((changes > 0).sum()), int((changes < 0).sum())
    return wins, losses, float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
