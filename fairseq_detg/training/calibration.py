"""Fits a system's confidence to the chrF that its translations of dev get."""

from dataclasses import replace

import numpy as np
from sacrebleu import CHRF

from fairseq_detg.decoder.confidence import CONSTANT
from fairseq_detg.decoder.postprocessor import Postprocessor
from fairseq_detg.decoder.system import Calibration, System
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.parallel import batched, ordered_map
from fairseq_detg.progress import tracked
from fairseq_detg.training.corpus.sets import HeldOutSet

_RIDGE = 30  # in segments, so that a small dev set leaves confidence near its mean


def calibrated(folder: SystemFolder, dev: HeldOutSet, threads: int) -> System:
    """By ridge regression on standardised signals."""
    decoder, finish = TreeDecoder(folder), Postprocessor(folder, folder.system)
    chrf = CHRF(lowercase=True)

    def examples(lines: list[int]) -> list[tuple[dict[str, float], float]]:
        sentences, rows = decoder.prepare([dev.trees[line] for line in lines]), []
        for line, sentence, found in zip(
            lines, sentences, decoder.search_batch(sentences), strict=True
        ):
            text = finish(decoder.finished(sentence, found, False)[0])
            score = chrf.sentence_score(text, [each[line] for each in dev.references]).score
            rows.append((decoder.signals(found[0], sentence), score / 100))
        return rows

    lines = [line for line, tree in enumerate(dev.trees) if tree]
    batches = ordered_map(examples, batched(lines, BATCH_SIZE), threads)
    rows = list(tracked((row for batch in batches for row in batch), "calibrating", len(lines)))
    signals = np.array([list(own.values()) for own, _ in rows])
    scores = np.array([score for _, score in rows])

    means, spreads = signals.mean(0), signals.std(0)
    scales = np.divide(1, spreads, np.zeros(len(means)), where=spreads > 1e-9)
    standard = (signals - means) * scales
    gram = standard.T @ standard + _RIDGE * np.eye(len(means))
    weights = scales * np.linalg.solve(gram, standard.T @ (scores - scores.mean()))
    constant = scores.mean() - means @ weights
    low = np.quantile(signals @ weights + constant, 0.25)
    # Rounded, so that the last bits of BLAS's sums are no part of the system.
    named = zip([*rows[0][0], CONSTANT], [*weights, constant], strict=True)
    rounded = {name: round(float(weight), 6) for name, weight in named}
    return replace(folder.system, calibration=Calibration(rounded, round(float(low), 6)))
