"""Teaches the distilled parser to make the training trees from their text."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fairseq_detg import _core
from fairseq_detg.parsing.distilled.parser import Inventory, save_parser
from fairseq_detg.parsing.distilled.spelling import characters_of, spelling_of, spelt_sentences
from fairseq_detg.progress import reporter
from fairseq_detg.storage import Int32Array
from fairseq_detg.storage.rows import gather_rows
from fairseq_detg.text.pieces import join
from fairseq_detg.text.spacing import Spacing
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.columns import NumberColumn, WordColumn

# Weights take a byte each. Their number grows with the corpus, up to these.
_SEGMENTER_WEIGHTS, _PARSER_WEIGHTS = 2 << 20, 5 << 20
_WEIGHTS_PER_WORD = 24
_MIN_SPACED_SHARE = 0.005  # of words that hold a space; fewer are strays


def distil_parser(trees: Iterable[Tree], path: Path) -> None:
    """There must be a tree, and none may be empty."""
    examples = _Examples()
    for tree in trees:
        examples.add(tree)
    order = np.random.default_rng(0).permutation(len(examples.texts))
    tags, tag_numbers = _labels(examples.tags)
    relations, relation_numbers = _labels(examples.relations)
    offsets = examples.heads.offsets()
    words, sizes = gather_rows(offsets, order)
    contractions = {
        form: [*usual]
        for form, readings in examples.contractions.items()
        for usual, count in readings.most_common(1)
        if count > examples.words[form]
    }
    spaced = sum(count for word, count in examples.words.items() if " " in word.strip())
    inventory = Inventory(
        [(upos, xpos) for upos, xpos in (tag.split("\t") for tag in tags)],
        relations,
        contractions,
        spaced > _MIN_SPACED_SHARE * len(words),
    )

    text = characters_of("\n".join(examples.texts[k] for k in order), inventory.joins_words)
    lines = np.cumsum([0, *(len(examples.texts[k]) + 1 for k in order)])[:-1]
    starts = np.zeros(len(text.codes), bool)
    starts[examples.starts.values()[words] + lines.repeat(sizes)] = True
    size = _WEIGHTS_PER_WORD * len(words)
    with reporter("learning to find words") as report:
        segmenter = _core.train_segmenter(text, starts, min(size, _SEGMENTER_WEIGHTS), report)

    spellings = np.frombuffer(examples.spellings, np.uint8).reshape(len(words), -1)[words]
    sentences = spelt_sentences(spellings.tobytes(), sizes.tolist())
    right = _core.Parses(
        tag_numbers[words], examples.heads.values()[words], relation_numbers[words]
    )
    with reporter("learning to parse") as report:
        parser = _core.train_parser(
            sentences, right, inventory.label_counts, min(size, _PARSER_WEIGHTS), report
        )
    save_parser(inventory, segmenter, parser, path)


class _Examples:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self.spellings = bytearray()
        self.starts, self.heads = NumberColumn(), NumberColumn()
        self.tags, self.relations = WordColumn(), WordColumn()
        self.words: Counter[str] = Counter()
        self.contractions: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        self._usual_spacing = Spacing()

    def add(self, tree: Tree) -> None:
        text, places = tree.layout()
        if text == " ".join(tree.words):
            # Such trees may not say how their text was written, and users will not space it so.
            gaps = self._usual_spacing(tree.words)
            written = join(gap._replace(text=w) for gap, w in zip(gaps, tree.words, strict=True))
            text, places = replace(tree, text=written).layout()
        self.texts.append(text)
        self.starts.append(start for start, _ in places)
        self.spellings += b"".join(map(spelling_of, tree.words))
        self.heads.append(tree.heads)
        self.tags.append(map("\t".join, zip(tree.upos, tree.xpos, strict=True)))
        self.relations.append(tree.relations)
        self.words.update(tree.words)
        for first, (size, form) in tree.contractions.items():
            if "".join(words := tuple(tree.words[first : first + size])) != form:
                self.contractions[form][words] += 1


def _labels(column: WordColumn) -> tuple[list[str], Int32Array]:
    """Past the limit, a rare label becomes the commonest one that has its first part."""
    vocabulary, numbers, _ = column.finish()
    kept = vocabulary.words[: _core.MAX_LABELS]
    commonest = {label.split("\t")[0]: k for k, label in reversed([*enumerate(kept)])}
    rare = [commonest.get(label.split("\t")[0], 0) for label in vocabulary.words[len(kept) :]]
    return kept, np.array([*range(len(kept)), *rare], np.int32)[numbers]
