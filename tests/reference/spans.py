"""The span grammar's phrases, word pairs and cohesion, straight from their definitions."""

import math
from collections import Counter
from itertools import combinations, product

from reference.extraction import Spans, relative_frequencies, subtree


def phrase_counts(pairs, max_words, growth):
    counts, corpus = Counter(), [Spans(pair) for pair in pairs if pair.links]
    for spans in corpus:
        words = spans.pair.tree.words
        for first, end in combinations(range(len(words) + 1), 2):
            if end - first <= max_words and spans.consistent(range(first, end)):
                for span in spans.grown(spans.of(range(first, end)), growth, max_words):
                    counts[tuple(words[first:end]), spans.words(span)] += 1
    translated = {source for source, _ in counts}
    for spans in corpus:
        for position, word in enumerate(spans.pair.tree.words):
            linked = [(spans.pair.target[t],) for s, t in spans.pair.links if s == position]
            if not linked or (word,) not in translated:
                counts.update(((word,), target) for target in linked or [()])
    return counts


def translations(counts, tree, weights):
    """Each string's best score by the phrases' frequencies, with `weights["swaps"]` for a swap."""
    table = relative_frequencies(counts)

    def phrases(first, end):
        source, found = tuple(tree.words[first:end]), {}
        for target, (forward, backward) in table[source].items():
            if target or (forward >= math.log(0.2) - 1e-6 and tree.heads[first] >= 0):
                values = {
                    "phrase_forward": forward,
                    "phrase_backward": backward,
                    "rare_pairs": 1 / counts[source, target],
                    "rare_sources": 1 / sum(n for (s, _), n in counts.items() if s == source),
                    "rare_targets": 1 / sum(n for (_, t), n in counts.items() if t == target),
                    "phrases": 1,
                    "target_words": len(target),
                }
                found[target] = sum(weights[name] * value for name, value in values.items())
        if len(source) == 1 and not any(found):
            found[source] = weights["copies"] + weights["target_words"]
        return found

    def best(first, end):
        found = phrases(first, end)
        for middle in range(first + 1, end):
            for (a, x), (b, y) in product(best(first, middle).items(), best(middle, end).items()):
                orders = [(a + b, x + y), (b + a, x + y + weights["swaps"])]
                may_swap = is_cohesive(tree, first, middle) and is_cohesive(tree, middle, end)
                for string, score in orders[: 1 + may_swap]:
                    found[string] = max(found.get(string, -math.inf), score)
        return found

    return best(0, len(tree))


def word_pairs(tree):
    """The kind of each pair."""
    kinds = {}
    for a, b in combinations(range(len(tree)), 2):
        if b == tree.heads[a] or a == tree.heads[b]:
            kinds[a, b] = "edge"
        elif tree.heads[a] == tree.heads[b]:
            if tree.heads[a:b].count(tree.heads[a]) <= 6:
                kinds[a, b] = "sibling"
        elif b - a <= 4:
            kinds[a, b] = "neighbour"
    return kinds


def is_cohesive(tree, first, end):
    span = set(range(first, end))
    for head in range(-1, len(tree)):
        parts = [subtree(tree, child) for child, above in enumerate(tree.heads) if above == head]
        covered = set().union(*(part for part in parts if part <= span))
        if span in (covered, covered | {head}):
            return True
    return False
