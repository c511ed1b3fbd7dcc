import random

import numpy as np
import pytest
import torch
from reference.detg import edge_losses
from support import Pair, corpus_of, random_pair

from fairseq_detg.decoder.scorers.edge_inputs import Forest
from fairseq_detg.errors import DetgError
from fairseq_detg.models.class_softmax import ClassSoftmax
from fairseq_detg.models.detg import Detg, DetgConfig
from fairseq_detg.tasks.edge_dataset import EdgeDataset
from fairseq_detg.tasks.scorer_task import split_sentences
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.edge_examples import build_edge_examples, load_edge_examples
from fairseq_detg.training.rules import GrammarConfig


def examples_of(pairs, folder):
    corpus = corpus_of(pairs, folder)
    build_edge_examples(corpus, GrammarConfig(), folder)
    examples = load_edge_examples(folder)
    words = [corpus.vocabularies.target.words[word] for word in examples.strings]
    strings = np.split(np.array(words), examples.string_offsets[1:-1])
    return corpus, examples, [string.tolist() for string in strings]


def test_strings_and_orientations(tmp_path):
    tree = Tree(list("他在家看了书"), ["X"] * 6, ["_"] * 6, [3, 2, 3, -1, 3, 3], ["r"] * 6)
    target = ["well", "so", "then", "he", "read", "a", "book", "at", "home"]
    pair = Pair(tree, target, [(0, 3), (1, 7), (2, 8), (3, 4), (5, 6)])
    _, examples, strings = examples_of([pair], tmp_path)
    assert strings == [["so", "then", "he"], ["at"], ["home"], ["read"], [], ["a", "book"]]
    assert examples.orientations.tolist() == [1, 1, 2, -1, -1, 3]


@pytest.mark.parametrize("classes", [1, 4, 100])
def test_the_softmax_is_normalised(classes):
    torch.manual_seed(1)
    softmax, embeddings = ClassSoftmax(5, 30, classes), torch.randn(30, 5)
    states, words = torch.randn(1, 5).expand(30, 5), torch.randperm(30)
    losses = softmax(states, words, embeddings).detach()
    assert (-losses).exp().sum().item() == pytest.approx(1, abs=1e-5)
    if classes == 1:
        torch.testing.assert_close(losses, -(embeddings @ states[0]).log_softmax(0)[words])


@pytest.mark.parametrize(("window", "activation"), [*enumerate(["tanh", "sigmoid"] * 2)])
def test_a_batch_scores_as_each_edge_does_alone(tmp_path, window, activation):
    generator = random.Random(window)
    pairs = [random_pair(generator, 7) for _ in range(15)]
    pairs = [pair for pair in pairs if pair.target]
    corpus, examples, strings = examples_of(pairs, tmp_path)
    torch.manual_seed(1)
    config = DetgConfig(size=8, shortlist=4, activation=activation, context_window=window)
    model, forest = Detg(config, corpus.vocabularies), Forest.of(corpus)
    dataset = EdgeDataset(forest, examples, forest.edges, model.inputs)
    found = torch.stack(model(**dataset.collater(list(range(len(dataset))))["net_input"]), 1)
    expected = [
        edge_losses(model, corpus.vocabularies, pair.tree, word, strings[start:])
        for pair, start in zip(pairs, forest.offsets, strict=False)
        for word, head in enumerate(pair.tree.heads)
        if head >= 0
    ]
    torch.testing.assert_close(found, torch.tensor(expected), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("margin", "expected"), [(0, [0, 0.6, 0, 0]), (0.5, [0, 1.1, 0.5, 0.3])])
def test_the_hinge(tmp_path, margin, expected):
    corpus = corpus_of([random_pair(random.Random(seed)) for seed in range(5)], tmp_path)
    model = Detg(DetgConfig(size=4, margin=margin, context_window=1), corpus.vocabularies)
    losses = model.hinge(torch.tensor([0.8, 0.8, 0.5, 0.4]), torch.tensor([1, 0, 1, 0]).bool())
    assert losses.tolist() == pytest.approx(expected)


def test_noise_and_dropout_act_only_in_training(tmp_path):
    pairs = [random_pair(random.Random(seed)) for seed in range(9)]
    corpus, examples, _ = examples_of([pair for pair in pairs if pair.target], tmp_path)
    forest = Forest.of(corpus)
    for settings, part in (({"decision_noise": 1}, "side"), ({"dropout": 0.5}, "head_losses")):
        model = Detg(DetgConfig(size=4, context_window=1, **settings), corpus.vocabularies)
        batch = EdgeDataset(forest, examples, forest.edges, model.inputs).collater([0, 1, 2])
        for training in (True, False):
            a, b = (getattr(model.train(training)(**batch["net_input"]), part) for _ in range(2))
            assert torch.equal(a, b) != training


def test_valid_sentences_are_held_out():
    train, valid = map(set, split_sentences(np.arange(99) != 50).values())
    assert len(valid) == 5
    assert train == set(range(99)) - {50} - valid


def test_a_checkpoint_from_another_corpus_or_version_is_refused(tmp_path):
    corpora = [corpus_of([random_pair(random.Random(seed), 9)], tmp_path) for seed in (5, 6)]
    first, second = (Detg(DetgConfig(size=4, context_window=1), c.vocabularies) for c in corpora)
    with pytest.raises(DetgError, match="vocabularies differ"):
        first.load_state_dict(second.state_dict())
    with pytest.raises(DetgError, match="has version 2"):
        first.load_state_dict({**first.state_dict(), "format_version": torch.tensor(2)})
