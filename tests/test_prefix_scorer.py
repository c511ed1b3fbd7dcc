import random
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from networks import decoder_with
from support import Pair, build_system, corpus_of, random_pair, random_tree

from fairseq_detg.decoder.scorers import lexicon as lexicon_module
from fairseq_detg.decoder.scorers.lexicon import OTHER, Lexicon, Links
from fairseq_detg.models.export import export
from fairseq_detg.models.prefix import Prefix, PrefixConfig
from fairseq_detg.plugin.muon import Muon, MuonConfig, orthogonalize
from fairseq_detg.tasks.pair_dataset import PairDataset, count_lexicon
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.training.tuning import system as tuning
from fairseq_detg.training.tuning.rounds import Round, TuningConfig


def training_pairs():
    generator = random.Random(1)
    pairs = [random_pair(generator, 6) for _ in range(200)]
    return [pair for pair in pairs if pair.links]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """With weights large enough that every input shows, and with some words in no vocabulary."""
    corpus = corpus_of(training_pairs(), tmp_path_factory.mktemp("corpus"))
    torch.manual_seed(1)
    model = Prefix(PrefixConfig(size=16, shortlist=6, affixes=20, dropout=0), corpus.vocabularies)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.copy_(parameter.normal_(std=0.3).half())  # as a system stores them
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lexicon_module, "_TRANSLATIONS", 1)
        patch.setattr(lexicon_module, "_FREQUENT", 3)
        model.lexicon = count_lexicon(corpus)
        yield corpus, model, export(model)


def losses(model, corpus, sentences):
    dataset = PairDataset(corpus, np.arange(len(corpus)), model.units_by_word, model.lexicon)
    with torch.no_grad():
        found = model(dataset.collater([*sentences]))
    return Counter({name: loss.item() for name, loss in found.items()})


def as_corpus(pair, vocabularies):
    tree, links = pair.tree, np.array(pair.links, np.int32).reshape(-1, 2)
    columns = {
        n: getattr(vocabularies, n).encode(getattr(tree, n))
        for n in ("words", "tags", "upos", "relations")
    }
    return AlignedCorpus(
        vocabularies,
        **columns,
        heads=np.array(tree.heads, np.int32),
        source_offsets=np.array([0, len(tree)]),
        target=vocabularies.target.encode(pair.target),
        target_offsets=np.array([0, len(pair.target)]),
        link_sources=links[:, 0].copy(),
        link_targets=links[:, 1].copy(),
        link_offsets=np.array([0, len(links)]),
    )


@pytest.mark.parametrize("grammar", ["edges", "dep2str", "spans"])
def test_search_gives_the_scores_that_training_does(trained, grammar, tmp_path, monkeypatch):
    corpus, model, network = trained
    look_up = Lexicon.look_up  # a new sentence has no links of its own to take out
    monkeypatch.setattr(Lexicon, "look_up", lambda *given: look_up(*given[:3]))
    folder = build_system(training_pairs(), tmp_path, scorers=["prefix"], name=grammar)
    decoder, generator, others = decoder_with(folder, network), random.Random(2), 0
    trees = [random_tree(generator, size, "abcd") for size in (1, 2, 5, 13)]
    for tree, found in zip(trees, decoder.translate(trees, 5, trace=True), strict=True):
        assert len({tuple(each.words) for each in found}) == len(found) > 1
        for each in found:
            alone = as_corpus(Pair(tree, each.words, each.links), corpus.vocabularies)
            expected = losses(model, alone, [0])
            for name in ("word", "linked_word", "link"):
                assert each.values[f"prefix_{name}"] == pytest.approx(-expected[name], abs=2e-3)
            weighted = sum(decoder.weights[name] * value for name, value in each.values.items())
            assert each.score == pytest.approx(weighted, abs=1e-3)
            assert len(each.word_scores) == len(each.words)
            assert each.values["prefix_word"] < sum(each.word_scores) < 0  # the end costs too
            others += each.values["prefix_others"]
    assert others


def test_each_pair_comes_once_in_an_epoch(trained):
    corpus, model, _ = trained
    dataset = PairDataset(corpus, np.arange(len(corpus)), model.units_by_word, model.lexicon)
    batches = dataset.batch_by_size(dataset.ordered_indices(), 40, None)
    assert len(batches) > 10
    assert sorted(np.concatenate(batches)) == [*range(len(corpus))]


@pytest.mark.parametrize("is_new", [True, False])
def test_only_a_new_scorer_has_its_cost_for_each_word_refunded(
    trained, tmp_path, monkeypatch, is_new
):
    folder = build_system(training_pairs(), tmp_path, scorers=["prefix"], name="spans")
    decoder = decoder_with(folder, trained[2])
    monkeypatch.setattr(tuning, "tune", lambda _, __, first, *rest: [Round(first, 0)])
    start = {"target_words": 0.5} | ({} if is_new else {"prefix_word": 0.1})
    dev = SimpleNamespace(trees=[], reference_words=[])
    system, _ = tuning.tune_system(decoder.folder, dev, tmp_path, TuningConfig(), 1, start)
    assert system.weights["target_words"] == 0.5 + is_new * decoder.second_pass.word_cost


def test_padding_changes_no_loss(trained):
    corpus, model, _ = trained
    alone = sum((losses(model, corpus, [k]) for k in range(12)), Counter())
    assert dict(losses(model, corpus, range(12))) == pytest.approx(dict(alone), rel=1e-4)


def test_a_training_sentence_sees_the_lexicon_of_the_others(monkeypatch):
    monkeypatch.setattr(lexicon_module, "_FREQUENT", 2)
    monkeypatch.setattr(lexicon_module, "_TRANSLATIONS", 32)
    generator = np.random.default_rng(1)
    rows, inputs, outputs = generator.integers((0, 2, 2), (9, 12, 14), (80, 3)).T
    words = np.array([[*range(1, 12), -1]] * 9)
    whole = Lexicon.count(inputs, outputs, 12).look_up(words, 14, Links(rows, inputs, outputs))
    for row, (vocabulary, probabilities) in enumerate(zip(*whole, strict=True)):
        counts = Counter(zip(inputs[rows != row], outputs[rows != row], strict=True))
        listed = vocabulary[vocabulary >= 0]
        assert listed.tolist() == sorted({0, OTHER, *(output for _, output in counts)})
        for word, own in zip(words[row, :-1], probabilities, strict=False):
            total = 1 + sum(count for (each, _), count in counts.items() if each == word)
            expected = [(counts[word, output] + (output == OTHER)) / total for output in listed]
            assert own[: len(listed)] == pytest.approx(expected, abs=1e-6)


def test_the_trace_shows_no_estimates_and_the_beam_is_a_setting(trained, tmp_path):
    folder = build_system(training_pairs(), tmp_path, scorers=["prefix"], name="spans")
    decoder = decoder_with(folder, trained[2])
    sentences = decoder.prepare([random_tree(random.Random(k), 9, "abcd") for k in range(8)])
    names = {n for s in sentences for r in decoder.search(s, trace=True)[0].rules for n in r.values}
    assert "prefix_fertility" in names and "prefix_word" not in names
    narrow = replace(decoder.system.search, prefix_beam=1)
    scores = [[decoder.search_ids(s, search=c)[0].score for s in sentences] for c in (narrow, None)]
    assert sum(scores[0]) < sum(scores[1])


@pytest.mark.parametrize("shape", [(32, 128), (128, 32), (64, 64)])
def test_muon_evens_out_the_singular_values_and_keeps_the_vectors(shape):
    torch.manual_seed(1)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    values = 7 * torch.logspace(0, -1.3, min(shape))
    found = left.T @ orthogonalize(left * values @ right) @ right.T
    torch.testing.assert_close(found, found.diag().diag(), atol=1e-3, rtol=0)
    assert 0.6 < found.diag().min() < found.diag().max() < 1.3


def test_muon_has_one_decay_for_layers_and_one_for_embeddings():
    layer, table, bias = (torch.nn.Parameter(torch.ones(s)) for s in ((32, 16), (99, 16), (16,)))
    config = MuonConfig(weight_decay=0.2, embedding_decay=0.4, lr=[0.5])
    optimizer = Muon(config, [layer, table, bias])
    (0 * (layer.sum() + table.sum() + bias.sum())).backward()
    optimizer.step()
    assert [each.mean().item() for each in (layer, table, bias)] == pytest.approx([0.9, 0.8, 1])
