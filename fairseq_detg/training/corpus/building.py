"""Builds the training corpus from files: drops unusable pairs, tokenises and aligns."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_SEGMENT_CHARACTERS, MAX_TARGET_VOCABULARY
from fairseq_detg.progress import tracked
from fairseq_detg.storage import Int32Array, Int64Array
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.lines import OMISSION, read_parallel_lines
from fairseq_detg.text.links import Link, parse_links
from fairseq_detg.text.tokenizer import Tokenizer, is_tokenized
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabularies, Vocabulary
from fairseq_detg.training.corpus import aligner
from fairseq_detg.training.corpus.columns import NumberColumn, WordColumn
from fairseq_detg.training.corpus.folder import SetFiles

MAX_PAIR_WORDS = 250

_TREE_COLUMNS = ("words", "tags", "upos", "relations")


@dataclass(frozen=True)
class Selection:
    """Which pairs to leave out, besides those with an empty side."""

    max_words: int = MAX_PAIR_WORDS  # on either side
    held_out: Collection[int] = ()  # counted from 0
    overlapping: Collection[int] = ()  # pairs that are also in a dev or test set, counted from 0


@dataclass(frozen=True)
class BuiltCorpus:
    corpus: AlignedCorpus
    kept: list[int]  # each pair's place in the files, from 0
    dropped: Counter[str]  # how many, by cause
    source_texts: list[str]  # of the pairs that are kept

    def links_by_line(self) -> Iterator[list[Link]]:
        links = dict(zip(self.kept, self.corpus.links(), strict=True))
        return (links.get(line, []) for line in range(len(self.kept) + self.dropped.total()))


def build_corpus(
    files: SetFiles, language: str, seed: int, threads: int, selection: Selection | None = None
) -> BuiltCorpus:
    """Tokenises and aligns, unless the files bring their own words and links."""
    files = files.for_training()
    columns = {name: WordColumn() for name in (*_TREE_COLUMNS, "target")}
    heads, sizes, texts = NumberColumn(), [], []
    for tree in tracked(read_trees(files.source, any_length=True), "reading trees"):
        heads.append(tree.heads)
        for name in _TREE_COLUMNS:
            columns[name].append(getattr(tree, name))
        sizes.append(source_size(tree))
        texts.append(tree.text)
    if not any(sizes):
        raise FileError(files.source, None, "there are no trees to learn from")
    for words in tracked(_targets(files, len(sizes), language), "reading translations", len(sizes)):
        columns["target"].append(words)
    link_lines = read_parallel_lines(files.links, len(sizes), files.source) if files.links else []
    for number, line in enumerate(link_lines):
        if OMISSION in line:
            sizes[number] = MAX_SEGMENT_CHARACTERS
    causes = _causes_to_drop(sizes, np.diff(columns["target"].offsets()).tolist(), selection)
    keep = np.array([not cause for cause in causes])
    if not keep.any():
        cause = "every pair has an empty or an overlong side"
        if "overlapping" in causes:
            cause += " or is also in the dev set or a test set, which leaves nothing to train on"
        raise FileError(files.source, None, cause)

    vocabularies: dict[str, Vocabulary] = {}
    ids: dict[str, Int32Array] = {}
    offsets: dict[str, Int64Array] = {}
    for name, column in columns.items():
        vocabularies[name], ids[name], offsets[name] = column.finish(keep)
    if len(vocabularies["target"]) > MAX_TARGET_VOCABULARY:
        cause = f"there are more than {MAX_TARGET_VOCABULARY} distinct words"
        raise FileError(files.tokenized or files.translations[0], None, cause)

    kept = np.flatnonzero(keep).tolist()
    if files.links:
        links = _read_links(files.links, link_lines, kept, offsets["words"], offsets["target"])
    else:
        source, target = ((vocabularies[n], ids[n], offsets[n]) for n in ("words", "target"))
        links = aligner.align(source, target, seed, threads)
    link_sources, link_targets, link_offsets = _link_arrays(links)
    if not link_sources.size:
        raise FileError(files.links or files.source, None, "no pair has a link")

    corpus = AlignedCorpus(
        Vocabularies(**vocabularies),
        **ids,
        heads=heads.select(keep)[0],
        source_offsets=offsets["words"],
        target_offsets=offsets["target"],
        link_sources=link_sources,
        link_targets=link_targets,
        link_offsets=link_offsets,
    )
    return BuiltCorpus(corpus, kept, Counter(filter(None, causes)), [texts[k] for k in kept])


def source_size(tree: Tree) -> int:
    """The number of words, or a number above every limit if the text is too long."""
    is_overlong = max(len(tree.text), sum(map(len, tree.words))) > MAX_SEGMENT_CHARACTERS
    # A line that was too long to parse has its text, but no words.
    return MAX_SEGMENT_CHARACTERS if is_overlong or (tree.text and not tree) else len(tree)


def describe_pairs(built: BuiltCorpus) -> str:
    unlinked = np.count_nonzero(np.diff(built.corpus.link_offsets) == 0)
    dropped = built.dropped
    return (
        f"{len(built.kept)} pairs, of which {unlinked} have no link and give no rules; dropped "
        f"{dropped['empty']} empty and {dropped['overlong']} overlong; "
        f"{dropped['held out']} held out; {dropped['overlapping']} also in dev or a test set"
    )


def _causes_to_drop(sources: list[int], targets: list[int], chosen: Selection | None) -> list[str]:
    selection = chosen or Selection()
    causes = [
        "empty" if not min(sizes) else "overlong" if max(sizes) > selection.max_words else ""
        for sizes in zip(sources, targets, strict=True)
    ]
    for line in selection.overlapping:
        causes[line] = "overlapping"
    for line in selection.held_out:
        causes[line] = "held out"
    return causes


def _targets(files: SetFiles, count: int, language: str) -> Iterator[list[str]]:
    path = files.tokenized or files.translations[0]
    lines = read_parallel_lines(path, count, files.source)
    usable = [line for line in lines if len(line) <= MAX_SEGMENT_CHARACTERS]
    case = LetterCase.of(usable)
    tokenizer = None if files.tokenized or files.links else Tokenizer.learn(usable, case)
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_SEGMENT_CHARACTERS:  # it will be dropped, so spare the tokeniser
            yield [""] * MAX_SEGMENT_CHARACTERS
            continue
        words = tokenizer(line) if tokenizer else case.lower(line).split()
        if files.links and not files.tokenized and not is_tokenized(line):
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


def _link_arrays(rows: Iterable[list[Link]]) -> tuple[Int32Array, Int32Array, Int64Array]:
    sources, targets = NumberColumn(), NumberColumn()
    for links in rows:
        sources.append(source for source, _ in links)
        targets.append(target for _, target in links)
    return sources.values(), targets.values(), sources.offsets()


def _read_links(
    path: Path,
    lines: list[str],
    kept: list[int],
    source_offsets: Int64Array,
    target_offsets: Int64Array,
) -> Iterator[list[Link]]:
    lengths = zip(np.diff(source_offsets).tolist(), np.diff(target_offsets).tolist(), strict=True)
    for line, own in tracked(zip(kept, lengths, strict=True), "reading links", len(kept)):
        yield parse_links(lines[line], own, path, line + 1)
