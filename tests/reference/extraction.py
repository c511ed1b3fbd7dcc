import math
from collections import Counter, defaultdict
from itertools import product

ORIENTATIONS = ["left_apart", "left_adjacent", "right_apart", "right_adjacent"]


def subtree(tree, node):
    below = [subtree(tree, child) for child, head in enumerate(tree.heads) if head == node]
    return {node}.union(*below)


def fixed_spans(tree, head, max_words):
    """Unbroken runs of words made of the head and whole, unbroken subtrees of its dependents."""
    parts = [subtree(tree, child) for child, above in enumerate(tree.heads) if above == head]
    for first, last in product(range(head + 1), range(head, len(tree))):
        run = set(range(first, last + 1))
        inside = [part for part in parts if part <= run and max(part) - min(part) < len(part)]
        if {head}.union(*inside) == run and len(run) <= max_words:
            yield first, last


def edge_source(tree, dependent, form):
    head = tree.heads[dependent]
    return (
        form,
        (tree.tags if form == "general_head_edge" else tree.words)[head],
        (tree.tags if form == "general_dependent_edge" else tree.words)[dependent],
        dependent > head,
        tree.relations[dependent],
        dependent not in tree.heads,
    )


def hull(positions):
    return range(min(positions), max(positions) + 1) if positions else range(0)


class Spans:
    def __init__(self, pair):
        self.pair = pair

    def of(self, words):
        return hull([target for source, target in self.pair.links if source in words])

    def consistent(self, words):
        span = self.of(words)
        return bool(span) and all(s in words for s, t in self.pair.links if t in span)

    def below(self, node):
        words = [word for word in subtree(self.pair.tree, node) if self.consistent([word])]
        return self.of(words)

    def usable(self, dependent):
        head, span = self.pair.tree.heads[dependent], self.below(dependent)
        return self.consistent([head]) and bool(span) and not set(span) & set(self.of([head]))

    def grown(self, span, growth, max_words=math.inf):
        free = set(range(len(self.pair.target))) - {target for _, target in self.pair.links}
        for left, right in product(range(growth + 1), repeat=2):
            wider = range(span.start - left, span.stop + right)
            if (
                left + right <= growth
                and set(wider) - set(span) <= free
                and len(wider) <= max_words
            ):
                yield wider

    def words(self, span):
        return tuple(self.pair.target[position] for position in span)


def orientation(head, dependent):
    if not dependent:
        return "dropped"
    touch = head.stop == dependent.start or dependent.stop == head.start
    return ORIENTATIONS[2 * (dependent.start > head.start) + touch]


def relative_frequencies(counts, discount=0):
    """{source: {target: [log forward, log backward]}}"""
    sources, targets, table = Counter(), Counter(), defaultdict(dict)
    for (source, target), count in counts.items():
        sources[source] += count
        targets[target] += count
    for (source, target), count in counts.items():
        kept = count * count / (count + discount)
        table[source][target] = [math.log(kept / sources[source]), math.log(kept / targets[target])]
    return table


class Rules:
    """`phrases[source][target]` and `edges[edge_source][head, dependent, orientation]`."""

    def __init__(self, pairs, max_words, growth, max_source_words=None, discount=0):
        self.max_source_words = max_source_words or max_words
        self.max_words, self.growth = max_words, growth
        corpus = [Spans(pair) for pair in pairs if pair.links]
        self.word_pairs, self.alignments = Counter(), defaultdict(Counter)
        for spans in corpus:
            self.count_words(spans.pair)
        self.phrases = relative_frequencies(self.count_phrases(corpus), discount)
        self.edges = relative_frequencies(self.count_edges(corpus))

    def count_words(self, pair):
        sources, targets = zip(*pair.links, strict=True)
        self.word_pairs.update((pair.tree.words[s], pair.target[t]) for s, t in pair.links)
        self.word_pairs.update((w, None) for s, w in enumerate(pair.tree.words) if s not in sources)
        self.word_pairs.update((None, w) for t, w in enumerate(pair.target) if t not in targets)

    def count_phrases(self, corpus):
        counts = Counter()

        def add(spans, run, variants):
            for span in variants:
                rule = tuple(spans.pair.tree.words[s] for s in run), spans.words(span)
                links = [
                    (s - run[0], t - span[0]) for s, t in spans.pair.links if s in run and t in span
                ]
                counts[rule] += 1 / len(variants)
                self.alignments[rule][tuple(links)] += 1 / len(variants)

        for spans in corpus:
            for head in range(len(spans.pair.tree)):
                for first, last in fixed_spans(spans.pair.tree, head, self.max_source_words):
                    run = range(first, last + 1)
                    if spans.consistent(run):
                        add(
                            spans,
                            run,
                            list(spans.grown(spans.of(run), self.growth, self.max_words)),
                        )
        translated = {source for source, _ in counts}
        for spans in corpus:
            for position, word in enumerate(spans.pair.tree.words):
                linked = [range(t, t + 1) for s, t in spans.pair.links if s == position]
                if not linked or (word,) not in translated:
                    add(spans, [position], linked or [range(0)])
        return counts

    def count_edges(self, corpus):
        counts = Counter()
        for spans in corpus:
            tree = spans.pair.tree
            for dependent, head in enumerate(tree.heads):
                is_leaf = dependent not in tree.heads
                if is_leaf and not spans.of([dependent]) and spans.consistent([head]):
                    dependents = [range(0)]
                elif spans.usable(dependent):
                    limit = self.max_words if is_leaf else math.inf
                    dependents = list(spans.grown(spans.below(dependent), self.growth, limit))
                else:
                    continue
                heads = spans.grown(spans.of([head]), self.growth, self.max_words)
                readings = [(h, d) for h, d in product(heads, dependents) if not set(h) & set(d)]
                for h, d in readings:
                    strings = spans.words(h), spans.words(d) if is_leaf else "slot"
                    for form, target in [
                        ("lexical_edge", strings),
                        ("general_head_edge", ("tag", strings[1])),
                        ("general_dependent_edge", (strings[0], "tag")),
                    ]:
                        rule = edge_source(tree, dependent, form), (*target, orientation(h, d))
                        counts[rule] += 1 / len(readings)
        return counts

    def likeliest_alignments(self, source, target):
        counts = self.alignments[source, target]
        return [links for links, count in counts.items() if count > max(counts.values()) - 1e-5]

    def lexical_weights(self, source, target, links):
        def given(pair, side):
            total = sum(
                count for other, count in self.word_pairs.items() if other[side] == pair[side]
            )
            return self.word_pairs[pair] / total

        def log_mean(pairs, side):
            return math.log(sum(given(pair, side) for pair in pairs) / len(pairs))

        forward = sum(
            log_mean([(source[s], word) for s, t in links if t == k] or [(None, word)], 0)
            for k, word in enumerate(target)
        )
        backward = sum(
            log_mean([(word, target[t]) for s, t in links if s == k] or [(word, None)], 1)
            for k, word in enumerate(source)
        )
        return [forward, backward]
