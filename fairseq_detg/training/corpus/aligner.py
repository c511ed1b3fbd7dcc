"""Word alignment: eflomal's model in both directions, joined by grow-diag-final-and."""

from collections.abc import Iterator, Sequence

import numpy as np
from thot import alignment

from fairseq_detg.parallel import ordered_map
from fairseq_detg.progress import tracked
from fairseq_detg.text.links import Link

Sentences = Sequence[Sequence[str]]


def align(sources: Sentences, targets: Sentences, seed: int, threads: int) -> Iterator[list[Link]]:
    """The same seed gives the same links. A pair with an empty side gets none."""
    limit = alignment.EflomalAlignmentModel().max_sentence_length
    usable = [all(0 < len(side) <= limit for side in p) for p in zip(sources, targets, strict=True)]
    sides = [_numbered(side, usable) for side in (sources, targets)]
    direct, inverse = ordered_map(lambda k: _train(sides[k], sides[1 - k], seed), (0, 1), threads)
    model = alignment.SymmetrizedAlignmentModel(direct, inverse)
    model.heuristic = alignment.SymmetrizationHeuristic.GROW_DIAG_FINAL_AND
    index = 0
    for is_usable in usable:
        if not is_usable:
            yield []
            continue
        _, matrix = model.get_training_alignment(index)
        yield [(source, target) for source, target in np.argwhere(matrix.to_numpy()).tolist()]
        index += 1


def _numbered(sentences: Sentences, usable: Sequence[bool]) -> Sentences:
    """thot reserves words such as NULL, so it only gets to see numbers."""
    numbers: dict[str, str] = {}
    return [
        [numbers.setdefault(word, str(len(numbers))) for word in sentence]
        for sentence, is_usable in zip(sentences, usable, strict=True)
        if is_usable
    ]


def _train(sources: Sentences, targets: Sentences, seed: int) -> alignment.AlignmentModel:
    model = alignment.EflomalAlignmentModel()
    model.seed = seed
    model.deterministic = True
    model.emit_training_alignments = True
    for source, target in zip(sources, targets, strict=True):
        model.add_sentence_pair(source, target)
    model.start_training()
    for _ in tracked(range(model.scheduled_iterations), "aligning"):
        model.train()
    model.end_training()
    return model
