import random

import pytest
from support import SAVED_AS, aligned, random_tree

from fairseq_detg.errors import FileError
from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.tokenizer import Tokenizer
from fairseq_detg.training.corpus.building import Selection, build_corpus
from fairseq_detg.training.corpus.folder import DataFolder
from fairseq_detg.training.corpus.sets import HeldOutSet

TREES = "\n".join(format_tree(random_tree(random.Random(size), size)) for size in (2, 1, 3))
FILES = {
    "train.zh.conllu": TREES,
    "train.en": "It's so.\n\nYes, no\n",
    "train.tok.en": "it 's so .\n\nyes , no\n",
    "train.align": "1-2 0-0 0-0\n\n2-2\n",
    "dev.zh.conllu": TREES,
    "dev.en": "A.\nB\nC\n",
}


def scan(folder, changes=None, save=str):
    for name, text in {**FILES, **(changes or {})}.items():
        if text is not None:
            (folder / name).write_bytes(save(text).encode())
    return DataFolder.scan(folder, "zh", "en")


@pytest.mark.parametrize("form", ["clean", *SAVED_AS])
def test_words_and_links(tmp_path, form):
    files = scan(tmp_path, save=SAVED_AS.get(form, str))
    build_corpus(files.train, "en", 1, 1).corpus.save(tmp_path)
    corpus = AlignedCorpus.load(tmp_path)
    assert list(corpus.sentences("target")) == [["it", "'s", "so", "."], ["yes", ",", "no"]]
    assert list(corpus.links()) == [[(0, 0), (1, 2)], [(2, 2)]]
    dev = HeldOutSet.read(files.dev).tokenized(Tokenizer.learn([], LetterCase()))
    assert dev.reference_words == [[["a", "."], ["b"], ["c"]]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train.tok.en": "a\nb\n"}, r"train.tok.en, line 3: .* 2 lines, but .*conllu has 3 trees"),
        ({"train.tok.en": "a\n\nb\nc\n"}, r"train.tok.en, line 4: .*the first is line 2"),
        ({"train.align": "0-0\n\n0-0\n0-0\n"}, r"train.align, line 4: the file has 4 lines"),
        ({"train.align": "0-0\n\n3-0\n"}, r"train.align, line 3: link 3-0 is out of range"),
        ({"train.align": "0-4\n\n\n"}, r"train.align, line 1: link 0-4 is out of range"),
        ({"train.align": "0-0\r\r0-0\r"}, r"train.align, line 2: .*a CR alone"),
        ({"train.align": "0:1\n\n\n"}, r"train.align, line 1: '0:1' is not a link"),
        ({"train.align": "\n\n\n"}, r"train.align: no pair has a link"),
        ({"train.tok.en": "a b c\n\n1\u00a0000 b c\n"}, r"train.tok.en, line 3: an unusual space"),
        ({"train.tok.en": None}, r"train.en, line 1: the line is not tokenised"),
        ({"train.tok.en": "a " * 251 + "\n\n\n"}, r"every pair has an empty or an overlong side"),
        (
            {"train.tok.en": '"a ,"\n"b ""c"""\n"d ,"\n'},
            r"line 1: a spreadsheet seems to have quoted",
        ),
        ({"train.zh.conllu": ""}, r"no trees to learn from"),
        ({"dev.en": None}, r"dev.en is missing"),
        ({"dev.zh.conllu": None}, r"dev.zh is missing"),
        ({"train.zh.conllu": None, "train.zh": "a\n"}, r"train.align: links count the words"),
        ({"dev.en.gz": ""}, r"dev.en.gz: dev.en is there too"),
    ],
)
def test_faults_are_named(tmp_path, changes, message):
    with pytest.raises(FileError, match=message):
        build_corpus(scan(tmp_path, changes).train, "en", 1, 1)


@pytest.mark.parametrize(
    ("selection", "kept", "cause"),
    [(Selection(3), 2, "overlong"), (Selection(9, [2]), 0, "held out")],
)
def test_pairs_are_dropped_from_every_file_together(tmp_path, selection, kept, cause):
    built = build_corpus(scan(tmp_path).train, "en", 1, 1, selection)
    whole = build_corpus(scan(tmp_path).train, "en", 1, 1)
    assert built.dropped == {"empty": 1, cause: 1}
    for side in ("source", "target"):
        assert list(built.corpus.sentences(side)) == [list(whole.corpus.sentences(side))[kept // 2]]
    expected = [links if line == kept else [] for line, links in enumerate(whole.links_by_line())]
    assert list(built.links_by_line()) == expected
    assert built.corpus.vocabularies.target.counts.all()


def test_test_sets_and_further_references(tmp_path):
    more = {"dev.en.1": "x\ny\nz\n", "dev.en.2": "u\nv\nw\n", "mt.05.zh.conllu": TREES}
    files = scan(tmp_path, more)
    assert [(test.name, test.translations) for test in files.tests] == [("mt.05", [])]
    assert [lines[1] for lines in HeldOutSet.read(files.dev).references] == ["B", "y", "v"]


def test_the_aligner_finds_a_reversal_and_is_repeatable():
    generator = random.Random(1)
    words = ["NULL", "UNKNOWN_WORD", "a b", *"cdefghijklmn"]
    sources = [generator.sample(words, generator.randint(2, 5)) for _ in range(300)]
    sources[7] = []
    targets = [[word.lower() for word in reversed(source)] for source in sources]
    links = aligned(sources, targets, threads=2)
    assert links == [[(k, len(source) - 1 - k) for k in range(len(source))] for source in sources]

    noise = [generator.sample(words, 4) for _ in sources]
    assert aligned(sources, noise) == aligned(sources, noise, threads=2)
    assert aligned(sources, noise) != aligned(sources, noise, seed=2)
