"""The choice model's candidates and scores, straight from their definitions."""

from collections import Counter, defaultdict

import numpy as np


def usual_translations(pairs):
    """How often each source word is linked to each target word, if that is at least twice."""
    links = Counter((p.tree.words[s], p.target[t]) for p in pairs for s, t in p.links)
    found = defaultdict(dict)
    for (source, target), count in links.items():
        if count >= 2:
            found[source][target] = count
    return found


def key_of(*ids, key=0x9E3779B97F4A7C15):
    for number in ids:
        key = (key ^ (number + 1) * 0xD6E8FEB86659FD93) * 0xBF58476D1CE4E5B9 % 2**64
        key = (key ^ key >> 32) * 0x94D049BB133111EB % 2**64
        key ^= key >> 29
    return key


def values_of(weights):
    return weights.codes * weights.step


def gains(model, vocabularies, tree, at):
    """By target word: how much the sentence raises its log probability for the word at `at`."""
    words = dict(enumerate(vocabularies.words.encode(tree.words).tolist()))
    tags = dict(enumerate(vocabularies.tags.encode(tree.tags).tolist()))
    source, weights = words[at], values_of(model.weights)
    if not 0 <= source < len(model.offsets) - 1:
        return {}
    role = key_of(vocabularies.relations.ids[tree.relations[at]], tags[at])
    near = [words.get(k, -2) for k in (at - 1, at + 1, at - 2, at + 2, tree.heads[at])]
    by_source = [(), *((word,) for word in near), (role,)]
    by_target = [*near[:2], tags.get(at - 1, -2), tags.get(at + 1, -2), role]
    bag = list(set(words.values()))
    sources, targets = (
        values_of(v).reshape(-1, 16) for v in (model.source_vectors, model.target_vectors)
    )
    sentence = 1.5 * sources[bag].sum(0) / len(bag) ** 0.5

    def weight(*ids, shift=0):
        return weights[min(((key_of(*ids) >> 32) * len(weights) >> 32) + shift, len(weights) - 1)]

    row = slice(*model.offsets[source : source + 2])
    scores = {
        vocabularies.target.words[target]: sentence @ targets[target]
        + sum(weight(k, source, *ids, shift=rank) for k, ids in enumerate(by_source))
        + sum(weight(k, context, target) for k, context in enumerate(by_target, len(by_source)))
        for rank, target in enumerate(model.targets[row].tolist())
    }
    if not scores:
        return {}
    mean = np.average(np.exp(list(scores.values())), weights=model.counts[row])
    return {target: score - np.log(mean) for target, score in scores.items()}
