"""The typed arrays and structs that pass between Python and the core."""

import gc
import pickle
import random
import re
import shutil

import numpy as np
import pytest
from support import INPUTS, build_system, corpus_of, random_pair

from fairseq_detg import _core
from fairseq_detg.decoder.grammars import STORED_GRAMMARS, load_grammar
from fairseq_detg.decoder.language_model import LanguageModel
from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.errors import FileError
from fairseq_detg.storage import ArrayFormat, arrays_of, load_struct
from fairseq_detg.text.corpus import AlignedCorpus

PAIRS = [random_pair(random.Random(seed)) for seed in range(30)]


@pytest.fixture
def corpus(tmp_path):
    return corpus_of(PAIRS, tmp_path)


def rewrite(form, path, name, change):
    """The file gets valid checksums, as if another program had written it."""
    arrays = form.load(path)
    arrays[name] = change(arrays[name].copy())
    form.save(path, {name: array for name, array in arrays.items() if array is not None})


def with_first(value):
    return lambda array: np.concatenate([[value], array[1:]]).astype(array.dtype)


def test_arrays_are_shared_and_outlive_their_owners(corpus, tmp_path):
    arrays = arrays_of(corpus)
    assert np.shares_memory(_core.Corpus(**arrays).heads, arrays["heads"])
    corpus.save(tmp_path)
    heads = AlignedCorpus.load(tmp_path).heads
    gc.collect()
    assert heads.tolist() == corpus.heads.tolist()
    assert not heads.flags.writeable  # a write to the mapped file would crash


@pytest.mark.parametrize(
    ("heads", "error", "message"),
    [
        (np.array([-1, 0], np.int64), TypeError, r"NDArray\[numpy.int32\]"),
        (np.array([-1, 0], ">i4"), TypeError, r"NDArray\[numpy.int32\]"),
        (np.array([[-1, 0]], np.int32), ValueError, r"1 dimension\(s\), found 2"),
        (np.array([-1, 9, 0, 9], np.int32)[::2], ValueError, "not contiguous"),
        (np.array([-1, 2], np.int32), ValueError, "'heads' holds 2"),
    ],
)
def test_an_unfit_array_is_refused(heads, error, message):
    with pytest.raises(error, match=message):
        _core.word_pairs(heads)


def test_a_corpus_and_its_examples_can_go_to_another_process(corpus):
    examples = _core.edge_examples(corpus, 2, 7)
    copy, copied_examples = pickle.loads(pickle.dumps((corpus, examples)))
    assert list(copy.sentences("target")) == list(corpus.sentences("target"))
    np.testing.assert_equal(arrays_of(copy), arrays_of(corpus))
    np.testing.assert_equal(arrays_of(copied_examples), arrays_of(examples))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("heads", with_first(5), "'heads' holds 5"),
        ("heads", with_first(-2), "'heads' holds -2"),
        ("link_sources", with_first(5), "'link_sources' holds 5"),
        ("link_targets", with_first(-1), "'link_targets' holds -1"),
        ("target", with_first(999), "'target' holds an id that vocabularies.bin lacks"),
        ("tags", lambda array: array[1:], "'tags' has"),
        ("link_offsets", lambda array: array[:-1], "'link_offsets' has"),
        ("source_offsets", lambda array: array[:0], "'source_offsets' is empty"),
        ("target_offsets", with_first(1), "'target_offsets' does not rise"),
        ("source_offsets", lambda a: a[[0, 2, 1, *range(3, len(a))]], "'source_offsets' does not"),
        ("words", lambda array: array.astype(np.float32), "an array is missing or mistyped"),
        ("words", lambda array: None, "an array is missing or mistyped"),
    ],
)
def test_an_inconsistent_corpus_is_refused(corpus, tmp_path, name, change, cause):
    corpus.save(tmp_path)
    rewrite(ArrayFormat("corpus", 1), tmp_path / "corpus.bin", name, change)
    with pytest.raises(FileError, match=re.escape(f"corpus.bin: invalid corpus: {cause}")):
        AlignedCorpus.load(tmp_path)


@pytest.mark.parametrize("name", ["phrases.offsets", "phrases.origins"])
def test_a_table_with_a_short_array_is_refused(tmp_path, name):
    build_system(PAIRS, tmp_path)
    rewrite(STORED_GRAMMARS["edges"].format, tmp_path / "rules.bin", name, lambda a: a[:-1])
    with pytest.raises(FileError, match=r"rules\.bin: invalid edge rules: '\w+' has"):
        load_grammar("edges", tmp_path)


@pytest.mark.parametrize("name", ["records", "pattern_links", "pattern_offsets"])
def test_packed_phrases_are_not_read_past_the_end_of_an_array(tmp_path, name):
    build_system(PAIRS, tmp_path, name="spans")
    rewrite(STORED_GRAMMARS["spans"].format, tmp_path / "rules.bin", name, lambda a: a[:1])
    System.load(tmp_path).save(tmp_path)
    with pytest.raises(IndexError, match="outside its array"):
        list(TreeDecoder(tmp_path).translate(pair.tree for pair in PAIRS))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("order", with_first(7), "'order' holds 7"),
        ("levels", lambda array: array[1:], "'levels' has 255"),
        ("longer.pilots", lambda array: array[:0], "a hash table is empty"),
    ],
)
def test_a_language_model_must_have_its_parts(tmp_path, name, change, cause):
    path = build_system(PAIRS, tmp_path) / "lm.bin"
    rewrite(ArrayFormat("language model", 2), path, name, change)
    with pytest.raises(FileError, match=rf"lm\.bin: invalid language model: {cause}"):
        LanguageModel.load(path)


@pytest.mark.parametrize(
    ("name", "form", "array", "change", "cause"),
    [
        ("lm.bin", "language model", "order3", lambda a: None, "the 3-grams are missing"),
        ("rules.bin", "span rules", "phrases.counts", lambda a: a[:-1], "'counts' has"),
    ],
)
def test_a_released_table_must_have_its_parts(tmp_path, name, form, array, change, cause):
    shutil.copytree(INPUTS / "released/0.2.0/best", tmp_path / "best")
    rewrite(ArrayFormat(form, 1), tmp_path / "best" / name, array, change)
    with pytest.raises(FileError, match=f"{name}: invalid {form}: {cause}"):
        LanguageModel.load(tmp_path / "best/lm.bin")
        load_grammar("spans", tmp_path / "best")


def test_new_and_released_tables_have_the_same_records(tmp_path):
    stored = STORED_GRAMMARS["dep2str"]
    new = stored.format.load(build_system(PAIRS, tmp_path, name="dep2str") / "rules.bin")
    path = INPUTS / "released/0.2.0/dep2str/rules.bin"
    released = arrays_of(load_struct(stored.format, path, stored.tables))
    assert {n: a.dtype for n, a in released.items()} == {n: new[n].dtype for n in released}
    assert new["open.upos"].dtype == bool
    for arrays in (new, released):
        entries = arrays["phrases.entries"]
        assert entries["target_end"][-1] == len(arrays["phrases.targets"])
    assert set(released["phrases.targets"]["links"]) == {0, 1}  # a word rule has one source part
