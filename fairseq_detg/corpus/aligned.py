"""The training corpus: trees, translations and links, as the arrays that the core reads."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from fairseq_detg.corpus.columns import NumberColumn, WordColumn
from fairseq_detg.corpus.conllu import read_trees
from fairseq_detg.corpus.folder import SetFiles
from fairseq_detg.corpus.links import Link, parse_links
from fairseq_detg.corpus.sets import target_words
from fairseq_detg.corpus.text import read_parallel_lines
from fairseq_detg.corpus.vocabulary import Vocabularies, Vocabulary
from fairseq_detg.errors import FileError
from fairseq_detg.progress import tracked
from fairseq_detg.storage import ArrayFormat, Arrays

logger = logging.getLogger(__name__)

MAX_TARGET_WORDS = 3000
MAX_TARGET_VOCABULARY = (1 << 24) - 1  # what a rule table has room for

_FORMAT = ArrayFormat("corpus", 1)
_TREE_COLUMNS = ("words", "tags", "upos", "relations")


@dataclass(frozen=True)
class AlignedCorpus:
    vocabularies: Vocabularies
    arrays: Arrays

    FILE = "corpus.bin"

    def __len__(self) -> int:
        return len(self.arrays["source_offsets"]) - 1

    def save(self, folder: Path) -> None:
        self.vocabularies.save(folder)
        _FORMAT.save(folder / self.FILE, self.arrays)

    @classmethod
    def load(cls, folder: Path) -> "AlignedCorpus":
        return cls(Vocabularies.load(folder), _FORMAT.load(folder / cls.FILE))

    def sentences(self, side: str) -> Iterator[list[str]]:
        """Of the "source" or the "target"."""
        name = "words" if side == "source" else "target"
        words = getattr(self.vocabularies, name).words
        for start, end in pairwise(self.arrays[f"{side}_offsets"].tolist()):
            yield [words[index] for index in self.arrays[name][start:end].tolist()]

    def links(self) -> Iterator[list[Link]]:
        sources, targets = self.arrays["link_sources"], self.arrays["link_targets"]
        for start, end in pairwise(self.arrays["link_offsets"].tolist()):
            yield list(zip(sources[start:end].tolist(), targets[start:end].tolist(), strict=True))


def build_corpus(files: SetFiles, target_lang: str, seed: int, threads: int) -> AlignedCorpus:
    """Tokenises and aligns, unless the files bring their own words and links."""
    columns = {name: WordColumn() for name in (*_TREE_COLUMNS, "target")}
    heads = NumberColumn()
    for tree in tracked(read_trees(files.trees), "reading trees"):
        heads.append(tree.heads)
        for name in _TREE_COLUMNS:
            columns[name].append(getattr(tree, name))
    arrays: Arrays = {"heads": heads.values(), "source_offsets": heads.offsets()}
    count = len(arrays["source_offsets"]) - 1
    if not arrays["heads"].size:
        raise FileError(files.trees, None, "there are no trees to learn from")

    for words in tracked(
        _checked_targets(files, count, target_lang), "reading translations", count
    ):
        columns["target"].append(words)
    arrays["target_offsets"] = columns["target"].offsets()
    vocabularies: dict[str, Vocabulary] = {}
    for name, column in columns.items():
        vocabularies[name], arrays[name] = column.finish()
    if not 0 < len(vocabularies["target"]) <= MAX_TARGET_VOCABULARY:
        cause = f"there must be 1 to {MAX_TARGET_VOCABULARY} distinct words"
        raise FileError(files.tokenized or files.translations[0], None, cause)

    corpus = AlignedCorpus(Vocabularies(**vocabularies), arrays)
    sources, targets = NumberColumn(), NumberColumn()
    for links in _links(files, corpus, seed, threads):
        sources.append(source for source, _ in links)
        targets.append(target for _, target in links)
    arrays.update(
        link_sources=sources.values(), link_targets=targets.values(), link_offsets=sources.offsets()
    )
    unlinked = np.count_nonzero(np.diff(arrays["link_offsets"]) == 0)
    if unlinked == count:
        raise FileError(files.links or files.trees, None, "no pair has a link")
    logger.info("%d pairs; %d have no link and give no rules", count, unlinked)
    return corpus


def _checked_targets(files: SetFiles, count: int, language: str) -> Iterator[list[str]]:
    path = files.tokenized or files.translations[0]
    for number, (line, words) in enumerate(target_words(files, count, language), 1):
        if len(words) > MAX_TARGET_WORDS:
            raise FileError(path, number, f"the line has more than {MAX_TARGET_WORDS} words")
        if files.links and words != line.lower().split():
            cause = (
                f"the line is not tokenised, so it is unclear which words {files.links.name} "
                f"counts; add them as {files.name}.tok.{language}, or remove the links"
            )
            raise FileError(path, number, cause)
        # bytes.split knows only ASCII spaces, like some aligners; others split as str.split does.
        if files.links and len(words) != len(line.strip().encode().split()):
            cause = (
                f"an unusual space, such as a no-break space, leaves it unclear which words "
                f"{files.links.name} counts; replace it"
            )
            raise FileError(path, number, cause)
        yield words


def _links(files: SetFiles, corpus: AlignedCorpus, seed: int, threads: int) -> Iterator[list[Link]]:
    if not files.links:
        from fairseq_detg.corpus.aligner import align

        sources, targets = (list(corpus.sentences(side)) for side in ("source", "target"))
        yield from align(sources, targets, seed, threads)
        return
    lines = read_parallel_lines(files.links, len(corpus), files.trees)
    lengths = (np.diff(corpus.arrays[f"{side}_offsets"]).tolist() for side in ("source", "target"))
    rows = tracked(zip(lines, *lengths, strict=True), "reading links", len(corpus))
    for number, (line, source_size, target_size) in enumerate(rows, 1):
        yield parse_links(line, (source_size, target_size), files.links, number)
