"""Dep2Str: its rules, and every derivation of a tree."""

import math
from collections import Counter, defaultdict
from itertools import combinations, groupby, product

from reference.edge_search import Enumeration, named, total
from reference.extraction import Rules, Spans, hull, relative_frequencies


def parts_of(tree, head):
    return [word for word, above in enumerate(tree.heads) if head in (word, above)]


def part_spans(spans, head):
    """None unless the fragment is usable."""
    tree = spans.pair.tree
    found = {p: spans.of([p]) if p == head else spans.below(p) for p in parts_of(tree, head)}
    lost = any(not span and (p in tree.heads or spans.of([p])) for p, span in found.items())
    overlap = any(set(a) & set(b) for a, b in combinations(found.values(), 2))
    return None if lost or overlap or not spans.consistent([head]) else found


def forms(tree, head, open_classes):
    """{source side: the parts that are slots}"""
    found = {}
    for general in product([False, True], repeat=3):
        source, slots = [], []
        for part in parts_of(tree, head):
            role = 0 if part == head else 1 if part in tree.heads else 2
            by_tag = general[role] and (role < 2 or tree.upos[part] in open_classes)
            source.append((role, by_tag, (tree.tags if by_tag else tree.words)[part]))
            slots += [part] * (by_tag or role == 1)
        found[tuple(source)] = slots
    return found


class FragmentRules(Rules):
    """`fragments[source][target]`. A number in a target is a slot."""

    def __init__(self, pairs, max_words, growth, open_classes):
        super().__init__(pairs, max_words, growth, max_source_words=1)
        self.open_classes, counts = open_classes, Counter()
        self.fragment_links = defaultdict(set)
        for spans in map(Spans, pairs):
            for head in set(spans.pair.tree.heads) - {-1}:
                if found := part_spans(spans, head):
                    self.count_fragment(spans, head, found, counts)
        self.fragments = relative_frequencies(counts)

    def count_fragment(self, spans, head, found, counts):
        pair = spans.pair
        aligned = {position for _, position in pair.links}
        owner = {position: part for part, span in found.items() for position in span}
        variants = list(spans.grown(hull(list(owner)), self.growth))
        for (source, slots), variant in product(
            forms(pair.tree, head, self.open_classes).items(), variants
        ):
            if not all(found[slot] for slot in slots):
                continue
            target, links, named_parts = [], [], [part for part in found if part not in slots]
            for part, group in groupby(variant, owner.get):
                run = list(group)
                if part in slots:
                    target.append(slots.index(part))
                elif part is not None or (len(run) <= 2 * self.growth and not aligned & set(run)):
                    for position in run:
                        if position in aligned:
                            links.append(
                                (named_parts.index(part), sum(isinstance(w, str) for w in target))
                            )
                        target.append(pair.target[position])
            counts[source, tuple(target)] += 1 / len(variants)
            self.fragment_links[source, tuple(target)].add(tuple(links))


class Ambiguous(Exception):
    """A rule was seen with two alignments, and the table may have kept either."""


class FragmentEnumeration(Enumeration):
    def head_rules(self, node):
        found = self.word_rules(node)
        return {words: total(v, {"rules": "pseudo_rules" not in v}) for words, v in found.items()}

    def rules_at(self, node):
        """The parts that fill the slots, the target and its values."""
        parts = parts_of(self.tree, node)
        yield parts, range(len(parts)), {"pseudo_rules": 1}, True
        for source, slots in forms(self.tree, node, self.rules.open_classes).items():
            for target, frequencies in self.rules.fragments[source].items():
                links, *others = self.rules.fragment_links[source, target]
                if others:
                    raise Ambiguous
                own = [part for part in parts if part not in slots]
                dropped = [part for k, part in enumerate(own) if k not in dict(links)]
                if any(() not in self.word_rules(part) for part in dropped):
                    continue
                words = [word for word in target if isinstance(word, str)]
                lexical = self.rules.lexical_weights(
                    [self.tree.words[p] for p in own], words, links
                )
                counts = {"rules": 1, "deleted_words": len(dropped), "target_words": len(words)}
                yield slots, target, total(named("fragment", frequencies + lexical), counts), False

    def translations(self, node):
        if node not in self.tree.heads:
            return self.head_rules(node)
        best = {}
        for slots, target, values, takes_nothing in self.rules_at(node):
            fillers = [self.head_rules(p) if p == node else self.translations(p) for p in slots]
            for chosen in product(*(filler.items() for filler in fillers)):
                if not takes_nothing and not all(words for words, _ in chosen):
                    continue
                words = sum(((w,) if isinstance(w, str) else chosen[w][0] for w in target), ())
                summed = total(values, *(inner for _, inner in chosen))
                if self.score(summed) > (self.score(best[words]) if words in best else -math.inf):
                    best[words] = summed
        return best
