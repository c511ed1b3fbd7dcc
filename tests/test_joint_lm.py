import random
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from networks import decoder_with
from reference.joint_lm import affiliations_of, word_scores
from support import OPEN_SEARCH, Pair, build_system, corpus_of, random_pair, random_tree

from fairseq_detg import _core
from fairseq_detg.criterions.joint_nll import JointNll
from fairseq_detg.decoder.features import FEATURES, HypothesisFeature
from fairseq_detg.decoder.scorers import SCORERS
from fairseq_detg.decoder.system import SearchConfig, System
from fairseq_detg.models.bilstm import Bilstm, BilstmConfig
from fairseq_detg.models.cnn import GenericCnn, InCnn, TagCnn, TagCnnDep
from fairseq_detg.models.detg import Detg, DetgConfig
from fairseq_detg.models.export import export
from fairseq_detg.models.joint_lm import JointConfig, Nnjm
from fairseq_detg.storage import arrays_of
from fairseq_detg.tasks.sentence_dataset import SentenceDataset

MODELS = {
    "bilstm": (Bilstm, {"dropout": 0}),
    "bilstm pieces": (
        Bilstm,
        {"dropout": 0, "pieces": 20, "shortlist": 3, "activation": "sigmoid"},
    ),
    "nnjm pieces": (Nnjm, {"pieces": 20, "shortlist": 3}),
    "nnjm": (Nnjm, {"top_size": 117}),  # wide enough for all the kernels' blocks, and a remainder
    "generic_cnn": (GenericCnn, {}),
    "tagcnn": (TagCnn, {"top_size": 5}),
    "tagcnn pooled": (TagCnn, {"local_pooling": True, "global_pooling": 4}),
    "tagcnn_dep": (TagCnnDep, {"activation": "sigmoid", "output_classes": 1}),
    "incnn": (InCnn, {"top_size": 9, "signal_layers": 2}),
    "incnn sigmoid": (InCnn, {"activation": "sigmoid", "global_pooling": 2, "top_size": 3}),
    "incnn pooled": (InCnn, {"local_pooling": True, "global_pooling": 8}),
}


def make_model(name, vocabularies):
    """With weights large enough that every input shows in the score."""
    kind, settings = MODELS[name]
    settings = {"size": 20, "hidden_size": 12, "shortlist": 9, "output_classes": 3, **settings}
    torch.manual_seed(1)
    model = kind((BilstmConfig if kind is Bilstm else JointConfig)(**settings), vocabularies)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(std=0.4)
        model.source_embedding.weight[0] = 0
    return model


NETWORKS = {}


def network_of(name, vocabularies):
    """Of the vocabularies of `training_pairs`. Each model is exported once."""
    if name not in NETWORKS:
        NETWORKS[name] = export(make_model(name, vocabularies))
    return NETWORKS[name]


def training_pairs():
    generator = random.Random(1)
    pairs = [random_pair(generator, 6) for _ in range(200)]
    return [pair for pair in pairs if pair.links]


def batch_of(pairs, corpus, model, truncate=False):
    dataset = SentenceDataset(corpus, np.arange(len(pairs)), model, truncate)
    return dataset.collater(list(range(len(pairs))))


@pytest.mark.parametrize("name", MODELS)
def test_a_batch_scores_as_each_word_does_alone(tmp_path, name):
    generator = random.Random(2)
    pairs = training_pairs()[:8]
    for size in (1, 31, 32, 33, 34, 35, 40, 41, 42, 57):
        links = sorted({(generator.randrange(size), position) for position in (1, 1, 1, 5)})
        pairs.append(Pair(random_tree(generator, size), ["a1", "b1", "the"] * 2, links))
    corpus = corpus_of(pairs, tmp_path)
    model = make_model(name, corpus.vocabularies)
    batch = batch_of(pairs, corpus, model)
    found = model.logits(model.states(**batch["net_input"])).gather(1, batch["target"][:, None])
    expected = []
    for pair in pairs:
        affiliations = affiliations_of(pair.links, len(pair.target))
        expected += word_scores(model, corpus.vocabularies, pair.tree, pair.target, affiliations)
    assert found.flatten().tolist() == pytest.approx(expected, abs=1e-4)


# One model for each way that search reads them meets every grammar. The others take turns.
@pytest.mark.parametrize(
    ("name", "grammar"),
    [
        (name, grammar)
        for number, name in enumerate(MODELS)
        for turn, grammar in enumerate(["edges", "dep2str", "spans"])
        if name in ("tagcnn", "incnn", "bilstm") or number % 3 == turn
    ],
)
def test_search_adds_up_the_models_score_of_the_sentence(tmp_path, name, grammar):
    pairs, generator = training_pairs(), random.Random(3)
    vocabularies = corpus_of(pairs, tmp_path).vocabularies
    model = make_model(name, vocabularies)
    search = SearchConfig(beam=6, pop_limit=20)
    folder = build_system(pairs, tmp_path, search, scorers=[model.scorer], name=grammar)
    translator = decoder_with(folder, network_of(name, vocabularies))
    trees = [pair.tree for pair in pairs[:40]]
    trees += [random_tree(generator, size, "abcd,z") for size in (1, 40, 41, 200)]

    seen = set()
    for sentence in translator.prepare(trees):
        # Random weights give all sorts of bracketing.
        weights = [generator.uniform(-0.3, 1) for _ in translator.weights]
        count = 4 if len(sentence.source.tree) < 10 else 1
        for found in translator.search(sentence, count, weights, trace=True):
            scores = word_scores(
                model, vocabularies, sentence.source.tree, found.words, found.affiliations
            )
            assert found.values[model.scorer] == pytest.approx(sum(scores), abs=1e-4 * len(scores))
            assert found.score == pytest.approx(np.dot(weights, [*found.values.values()]), abs=1e-3)
            linked = {position for _, position in found.links}
            for position, affiliation in enumerate(found.affiliations):
                if position in linked:
                    assert affiliation == [s for s, t in found.links if t == position]
                else:
                    seen.add("unaligned")
                    before = max((p for p in linked if p < position), default=None)
                    after = min((p for p in linked if p > position), default=None)
                    assert affiliation in [found.affiliations[p] for p in {before, after} - {None}]
            seen.update(rule.kind for rule in found.rules)
    assert {"unaligned", "deletion", "copy"} <= seen


@pytest.mark.parametrize("grammar", ["edges", "dep2str", "spans"])
def test_scorers_together_give_what_each_gives_alone(tmp_path, grammar):
    pairs = training_pairs()
    vocabularies = corpus_of(pairs, tmp_path).vocabularies
    models = {name: network_of(name, vocabularies) for name in ("tagcnn", "incnn")}
    models["detg"] = export(Detg(DetgConfig(size=8, context_window=1), vocabularies))

    def best(scorers):
        folder = build_system(pairs, tmp_path, OPEN_SEARCH, scorers=scorers, name=grammar)
        translator = decoder_with(folder, *models.values())
        weights = [0 if name in models else weight for name, weight in translator.weights.items()]
        sentences = translator.prepare([pair.tree for pair in pairs if len(pair.tree) <= 2][:20])
        return [translator.search(sentence, 1, weights, trace=True)[0] for sentence in sentences]

    def derivation(found):
        return found.affiliations, [(r.kind, r.positions, r.target) for r in found.rules]

    together = best(list(models))
    for name in models:
        both = list(zip(together, best([name]), strict=True))
        assert [a.score for a, _ in both] == pytest.approx([b.score for _, b in both])
        # A tie between two derivations may go either way.
        same = [(a, b) for a, b in both if derivation(a) == derivation(b)]
        assert len(same) >= 18
        assert all(a.values[name] == pytest.approx(b.values[name], abs=1e-4) for a, b in same)


@pytest.mark.parametrize(("name", "is_costly"), [("tagcnn", False), ("incnn", True)])
def test_only_a_shortlist_reaches_incnn(tmp_path, monkeypatch, name, is_costly):
    sizes = []

    class Counted(HypothesisFeature):
        initial_weights, costly = {"counted": 0.0}, False

        def score(self, hypotheses):
            sizes.append(len(hypotheses))
            return np.zeros((len(hypotheses), 1))

    monkeypatch.setattr(FEATURES, "_classes", {**FEATURES._classes})
    FEATURES.register("counted")(Counted)
    pairs, search = training_pairs(), SearchConfig(beam=4, pop_limit=30)
    network = network_of(name, corpus_of(pairs, tmp_path).vocabularies)
    system = System.load(folder := build_system(pairs, tmp_path, search, scorers=[name]))
    replace(system, features=[*system.features, "counted"]).save(folder)
    list(decoder_with(folder, network).translate([random_tree(random.Random(2), 14, "abcd,z")]))
    assert (max(sizes) <= 2 * search.beam) == is_costly


@pytest.mark.parametrize("name", ["nnjm", "tagcnn", "incnn", "bilstm"])
def test_all_kernels_agree_and_no_score_depends_on_its_batch(tmp_path, name):
    pairs = training_pairs()
    vocabularies = corpus_of(pairs, tmp_path).vocabularies
    model = make_model(name, vocabularies)
    scorer = SCORERS[name](network_of(name, vocabularies), vocabularies)
    source = scorer.source(*model.random_sentence(23))
    queries = np.random.default_rng(1).integers(0, model.missing, (61, 6)).astype(np.int32)
    queries[:, 4:] = 1
    results = []
    for kernels in _core.kernel_names():
        results.append(scorer.core_network(kernels).look_up(source, queries, 61).tolist())
        singly = (
            scorer.core_network(kernels).look_up(source, queries[::-1].copy(), 1)[::-1].tolist()
        )
        assert singly == results[-1]
        assert results[-1] == pytest.approx(results[0], abs=1e-4)


@pytest.mark.parametrize("classes", [1, 3])
def test_the_penalty_normalises_the_logits(tmp_path, classes):
    pairs = training_pairs()[:40]
    corpus = corpus_of(pairs, tmp_path)

    def trained(penalty):
        torch.manual_seed(1)
        model = Nnjm(
            JointConfig(size=8, hidden_size=16, output_classes=classes), corpus.vocabularies
        )
        criterion, batch = JointNll(None, penalty), batch_of(pairs, corpus, model)
        optimizer = torch.optim.Adam(model.parameters(), 0.02)
        for _ in range(100):
            optimizer.zero_grad()
            criterion(model, batch)[0].backward()
            optimizer.step()
        _, words, log = criterion(model.eval(), batch)
        return log["abs_log_z"] / words, log["nll"] / words

    log_z, nll = trained(0.1)
    assert log_z < 0.5 < trained(0)[0]
    assert nll < 0.5


def test_search_charges_the_bilstms_order_and_fertility_as_training_does(tmp_path):
    pairs, generator = training_pairs(), random.Random(1)
    corpus = corpus_of(pairs, tmp_path)
    model = make_model("bilstm", corpus.vocabularies)
    folder = build_system(pairs, tmp_path, scorers=["bilstm"], name="spans")
    decoder = decoder_with(folder, network_of("bilstm", corpus.vocabularies))
    swaps = 0
    for index, sentence in enumerate(decoder.prepare([pair.tree for pair in pairs[:60]])):
        (found,) = decoder.search(
            sentence, 1, [generator.uniform(-0.3, 1) for _ in decoder.weights]
        )
        if len({source for source, _ in found.links}) < len(pairs[index].tree):
            continue
        # The translation as a training pair: the same tree, with its words and links.
        arrays, offsets = arrays_of(corpus), np.arange(len(pairs) + 1) > index
        arrays["link_sources"], arrays["link_targets"] = np.array(found.links, np.int32).T.copy()
        arrays["target"] = corpus.vocabularies.target.encode(found.words)
        arrays["link_offsets"] = offsets * len(found.links)
        arrays["target_offsets"] = offsets * len(found.words)
        batch = SentenceDataset(_core.Corpus(**arrays), np.array([index]), model, False).collater(
            [0]
        )
        sources, order = batch["net_input"]["sources"], batch["other_targets"]
        odds = model.swap_odds(model.encode(sources), sources, order)
        charged = sum(v for name, v in found.values.items() if re.fullmatch("bilstm.*order", name))
        assert charged == pytest.approx(odds[order["swapped"] > 0].sum().item(), abs=1e-3)
        loss = model.states_and_losses(batch)[1]["fertility"].item()
        assert found.values["bilstm_fertility"] == pytest.approx(-loss, abs=1e-3)
        swaps += order["swapped"].sum()
    assert swaps > 20


def test_a_sentence_longer_than_a_batch_is_kept(tmp_path):
    pairs = training_pairs()
    corpus = corpus_of(pairs, tmp_path)
    model = make_model("nnjm", corpus.vocabularies)
    dataset = SentenceDataset(corpus, np.arange(len(pairs)), model, False)
    indices, _ = dataset.filter_indices_by_size(dataset.ordered_indices(), 5)
    batches = dataset.batch_by_size(indices, max_tokens=5, max_sentences=None)
    assert dataset.sizes.max() > 5
    assert sorted(np.concatenate(batches)) == list(range(len(pairs)))
    assert all(len(batch) == 1 or dataset.sizes[batch].sum() <= 5 for batch in batches)


def test_training_hides_the_start_of_a_few_histories(tmp_path):
    pairs = training_pairs()
    corpus = corpus_of(pairs, tmp_path)
    model = make_model("nnjm", corpus.vocabularies)
    whole, cut = (
        batch_of(pairs, corpus, model, t)["net_input"]["histories"] for t in (False, True)
    )
    hidden = cut == model.missing
    assert torch.equal(whole[~hidden], cut[~hidden])
    assert hidden.int().unique(dim=0).tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]
    assert hidden[:, 0].float().mean().item() == pytest.approx(0.1, abs=0.03)
