"""Whether a difference in BLEU is more than chance."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.significance import PairedTest
from scipy.stats import binomtest

from fairseq_detg.pipeline.sacrebleu_metrics import Lines, bleu_metric
from fairseq_detg.storage import Array
from fairseq_detg.training.metrics.bleu import Bleu

_RESAMPLES = 1000


def paired_bootstrap(
    baseline: Lines, lines: Lines, references: Sequence[Lines], language: str
) -> float:
    """sacreBLEU's p-value for two outputs."""
    systems = [("baseline", baseline), ("system", lines)]
    _, results = PairedTest(systems, {"BLEU": bleu_metric(language)}, references, "bs")()
    return 1.0 if baseline == lines else float(results["BLEU"][1].p_value)  # type: ignore


def bootstrap_over_seeds(baseline: Sequence[Array], system: Sequence[Array]) -> float:
    """The two-sided p-value of the difference in mean BLEU, from each seed's statistics.

    Tuning again moves BLEU as much as many gains do, so the seeds are resampled with the sentences.
    """
    random, size = np.random.default_rng(0), len(baseline[0])

    def resampled(seeds: Sequence[Array], counts: Array) -> float:
        # Drawing all n would understate the variance of their mean (Rao and Wu 1988).
        drawn = random.integers(len(seeds), size=max(1, len(seeds) - 1))
        return _mean_bleu([seeds[seed] for seed in drawn], counts)

    gains = np.empty(_RESAMPLES)
    for trial in range(_RESAMPLES):
        counts = np.bincount(random.integers(size, size=size), minlength=size)
        gains[trial] = resampled(system, counts) - resampled(baseline, counts)
    gain = _mean_bleu(system, np.ones(size)) - _mean_bleu(baseline, np.ones(size))
    return (1 + int((abs(gains - gains.mean()) >= abs(gain)).sum())) / (1 + _RESAMPLES)


def sign_test(baseline: Array, system: Array) -> tuple[int, int, float]:
    """Wins, losses and their p-value (Collins et al. 2005), from `sentence_statistics`.

    A sentence wins if the baseline's BLEU rises when it takes the place of the baseline's own.
    """
    total = baseline.sum(0, keepdims=True)
    changes = Bleu().score(total + system - baseline) - Bleu().score(total)
    wins, losses = int((changes > 0).sum()), int((changes < 0).sum())
    return wins, losses, float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def _mean_bleu(seeds: Sequence[Array], counts: Array) -> float:
    return float(Bleu().score(np.array([counts @ statistics for statistics in seeds])).mean())
