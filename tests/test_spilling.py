import random

import pytest
from support import corpus_of, random_pair

from fairseq_detg import _core
from fairseq_detg.decoder.grammars import GRAMMARS
from fairseq_detg.training.rules import GrammarConfig, build_grammar


@pytest.fixture
def corpus(tmp_path):
    generator = random.Random(1)
    return corpus_of([random_pair(generator, 8) for _ in range(300)], tmp_path)


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_a_table_is_the_same_under_any_memory_budget(corpus, tmp_path, grammar):
    tables = []
    for gigabytes in (8, 1e-4):
        build_grammar(grammar, corpus, GrammarConfig(), tmp_path, gigabytes)
        tables.append((tmp_path / "rules.bin").read_bytes())
    assert tables[0] == tables[1]
    assert not (tmp_path / ".spilled").exists()


def test_only_a_small_budget_needs_the_disk(corpus, tmp_path):
    def extract(budget):
        scratch = _core.Scratch(tmp_path / "absent", budget)
        options = _core.ExtractionOptions(7, 2, 100, scratch)
        return _core.extract_span_grammar(corpus, [], 10**6, options, lambda *_: None)

    assert extract(10**9).records.size > 100
    with pytest.raises(FileNotFoundError, match="absent/source"):
        extract(10**5)
