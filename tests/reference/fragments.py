"""Dep2Str: its rules, and every derivation of a tree."""

import math
from collections import Counter, defaultdict
from itertools import combinations, groupby, product

from reference.edge_search import Enumeration, named, total, word_string
from reference.extraction import Rules, Spans, hull, relative_frequencies


def dependents_of(tree, head):
    """On each side, from the head outward."""
    own = [word for word, above in enumerate(tree.heads) if above == head]
    return [w for w in reversed(own) if w < head], [w for w in own if w > head]


def extents_of(tree, head, shell_size):
    """The sets of words that search builds at a node, the smallest first."""
    left, right = dependents_of(tree, head)
    return [
        frozenset([*left[:a], head, *right[:b]])
        for a, b in sorted(product(range(len(left) + 1), range(len(right) + 1)), key=sum)
        if b == len(right) or a <= (4 if shell_size else 0)
    ]


def pieces_of(tree, head, shell_size):
    """Pairs of a core and a larger extent."""
    bare, *extents = extents_of(tree, head, shell_size)
    if not shell_size:
        return [(bare, extents[-1])]
    shells = [(a, b) for a, b in combinations(extents, 2) if a < b and len(b - a) <= shell_size]
    return [(bare, outer) for outer in extents if len(outer) <= 8] + shells


def part_spans(spans, head, core, outer):
    """None unless the piece is usable."""
    tree = spans.pair.tree
    inside = [k for part in core - {head} for k in spans.below(part)]
    inside += spans.of([head]) if spans.consistent([head]) else []
    found = {
        p: hull(inside) if p == head else spans.below(p) for p in sorted(outer - core | {head})
    }
    lost = any(not span and (p in tree.heads or spans.of([p])) for p, span in found.items())
    overlap = any(set(a) & set(b) for a, b in combinations(found.values(), 2))
    covered = set(hull([k for span in found.values() for k in span]))
    others = [word for word, above in enumerate(tree.heads) if above == head and word not in outer]
    is_broken = any(covered & set(spans.below(word)) for word in others)
    return None if lost or overlap or is_broken else found


def forms(tree, head, core, outer, open_classes):
    """{source side: the parts that are slots}"""
    found = {}
    for general in product([False, True], repeat=3):
        source, slots = [], []
        for part in sorted(outer - core | {head}):
            is_core = part == head and len(core) > 1
            role = 0 if part == head else 1 if part in tree.heads else 2
            by_tag = general[role] and (role < 2 or tree.upos[part] in open_classes)
            source.append((role, is_core, by_tag, (tree.tags if by_tag else tree.words)[part]))
            slots += [part] * (by_tag or role == 1 or is_core)
        found[tuple(source)] = slots
    return found


class FragmentRules(Rules):
    """`fragments[source][target]`. A number in a target is a slot."""

    def __init__(self, pairs, max_words, growth, open_classes, shell_size, discount):
        super().__init__(pairs, max_words, growth, max_words if shell_size else 1, discount)
        self.open_classes, self.shell_size, counts = open_classes, shell_size, Counter()
        self.fragment_links = defaultdict(set)
        for spans in map(Spans, pairs):
            for head in set(spans.pair.tree.heads) - {-1}:
                for piece in pieces_of(spans.pair.tree, head, shell_size):
                    if found := part_spans(spans, head, *piece):
                        self.count_fragment(spans, head, piece, found, counts)
        self.fragments = relative_frequencies(counts, discount)

    def count_fragment(self, spans, head, piece, found, counts):
        pair = spans.pair
        aligned = {position for _, position in pair.links}
        owner = {position: part for part, span in found.items() for position in span}
        variants = list(spans.grown(hull(list(owner)), self.growth))
        for (source, slots), variant in product(
            forms(pair.tree, head, *piece, self.open_classes).items(), variants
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

    def rules_at(self, node, core, outer):
        """The slots' parts, the target, its values, and whether a slot may be empty."""
        parts = sorted(outer - core | {node})
        if len(parts) == 2:
            yield parts, [0, 1], {"glued_dependents" if len(core) > 1 else "pseudo_rules": 1}, True
        if (core, outer) not in pieces_of(self.tree, node, self.rules.shell_size):
            return
        for source, slots in forms(self.tree, node, core, outer, self.rules.open_classes).items():
            for target, frequencies in self.rules.fragments[source].items():
                links, *others = self.rules.fragment_links[source, target]
                if others:
                    raise Ambiguous
                own = [part for part in parts if part not in slots]
                dropped = [part for k, part in enumerate(own) if k not in dict(links)]
                words = [word for word in target if isinstance(word, str)]
                lexical = self.rules.lexical_weights(
                    [self.tree.words[p] for p in own], words, links
                )
                counts = {"rules": 1, "deleted_words": len(dropped), "target_words": len(words)}
                values = named("shell" if len(core) > 1 else "fragment", frequencies + lexical)
                yield slots, target, total(values, counts, {"shells": len(core) > 1}), False

    def translations(self, node):
        bare, *extents = extents_of(self.tree, node, self.rules.shell_size)
        built = {bare: self.head_rules(node), **{extent: {} for extent in extents}}
        below = {part: self.translations(part) for part in max(built, key=len) - bare}

        def keep(extent, words, values):
            best = built[extent]
            if self.score(values) > (self.score(best[words]) if words in best else -math.inf):
                best[words] = values

        for words, values, _, covered in self.starts(node):
            if len(covered) > 1:
                links = self.links_of(tuple(self.tree.words[k] for k in covered), words)
                dropped = sum(not word_string(words, links, k) for k in range(len(covered)))
                extent = bare | below.keys() & covered
                keep(
                    frozenset(extent), words, total(values, {"rules": 1, "deleted_words": dropped})
                )
        for outer, core in product(extents, built):
            for slots, target, values, takes_nothing in (
                self.rules_at(node, core, outer) if core < outer else ()
            ):
                fillers = [built[core] if p == node else below[p] for p in slots]
                for chosen in product(*(filler.items() for filler in fillers)):
                    if takes_nothing or all(words for words, _ in chosen):
                        words = sum(
                            ((w,) if isinstance(w, str) else chosen[w][0] for w in target), ()
                        )
                        keep(outer, words, total(values, *(inner for _, inner in chosen)))
        return built[max(built, key=len)]
