"""Lists every derivation of a tree under the edge grammar, by trying all permutations."""

import math
from collections import Counter
from functools import cache
from itertools import permutations, product

from reference.extraction import edge_source, fixed_spans, subtree

DIRECTIONS = ["forward", "backward", "lexical_forward", "lexical_backward"]
MAX_CROSSING, MIN_DELETION_SHARE = 10, 0.2


def named(prefix, values):
    return {f"{prefix}_{name}": value for name, value in zip(DIRECTIONS, values, strict=True)}


def total(*parts):
    values = Counter()
    for part in parts:
        values.update(part)
    return values


def word_string(target, links, position):
    """The words linked to a source position, and the unaligned ones affiliated with it."""

    def owners(index):
        if linked := [s for s, t in links if t == index]:
            return linked
        nearest = min((t for _, t in links), key=lambda t: (abs(t - index), -t))
        linked = owners(nearest)
        return [linked[(len(linked) - 1) // 2]]

    return tuple(word for index, word in enumerate(target) if position in owners(index))


class Enumeration:
    """Keeps the best feature values for each string. They leave out the language model."""

    def __init__(self, rules, links_of, tree, weights):
        self.rules, self.links_of, self.tree, self.weights = rules, links_of, tree, weights
        self.word_rules = cache(self.word_rules)

    def score(self, values):
        return sum(self.weights[name] * value for name, value in values.items() if value)

    def phrase_values(self, source, target):
        lexical = self.rules.lexical_weights(source, target, self.links_of(source, target))
        return {
            **named("phrase", self.rules.phrases[source][target] + lexical),
            "fixed_phrases": int(len(source) > 1),
            "deleted_words": int(not target),
            "target_words": len(target),
        }

    def word_rules(self, node):
        source = (self.tree.words[node],)
        may_vanish = node not in self.tree.heads and self.tree.heads[node] >= 0
        found = {
            target: self.phrase_values(source, target)
            for target, (forward, _) in self.rules.phrases[source].items()
            if target or (may_vanish and forward >= math.log(MIN_DELETION_SHARE) - 1e-7)
        }
        if not any(found):
            found[source] = {"pseudo_rules": 1, "target_words": 1}
        return found

    def starts(self, node):
        """Words, values, the head's own string, and the source words covered."""
        words = self.word_rules(node)
        for target, values in words.items():
            yield target, values, target, [node]
        for first, last in fixed_spans(self.tree, node, 8):
            source = tuple(self.tree.words[first : last + 1])
            for target in self.rules.phrases[source] if first < last else ():
                own = word_string(target, self.links_of(source, target), node - first)
                values = self.phrase_values(source, target)
                yield target, values, own if own in words else None, range(first, last + 1)

    def edge_rules(self, dependent, head_string, string):
        """Orientations with their values."""
        head, side = (
            self.tree.heads[dependent],
            "left" if dependent < self.tree.heads[dependent] else "right",
        )
        for orientation in [f"{side}_apart", f"{side}_adjacent"] if string else ["dropped"]:
            yield orientation, {"pseudo_rules": 1}
        filler = string if dependent not in self.tree.heads else "slot"
        for form, wanted in [
            ("lexical_edge", (head_string, filler)),
            ("general_head_edge", ("tag", filler)),
            ("general_dependent_edge", (head_string, "tag")),
        ]:
            for (*strings, orientation), values in self.rules.edges[
                edge_source(self.tree, dependent, form)
            ].items():
                if tuple(strings) != wanted or (orientation == "dropped") == bool(string):
                    continue
                words = total(
                    *(
                        self.word_rules(n)[s]
                        for n, s in zip([head, dependent], strings, strict=True)
                        if s not in ("tag", "slot")
                    )
                )
                lexical = [words[f"phrase_{name}"] for name in DIRECTIONS[2:]]
                yield orientation, {**named("edge", values + lexical), "edge_rules": 1}

    def may_attach(self, node, dependent, orientation, attached, sides):
        """`attached` are the dependents so far, and `sides` the target sides that they took."""
        side = orientation.split("_")[0]
        if side != "dropped" and orientation.endswith("adjacent") == (side in sides):
            return False
        if side in ("dropped", "left" if dependent < node else "right"):
            return True
        crossed = sum(len(subtree(self.tree, other)) for other in attached)
        tags = [self.tree.upos[other] for other in (dependent, *attached)]
        return crossed <= MAX_CROSSING and "PUNCT" not in tags

    def translations(self, node):
        dependents = [child for child, head in enumerate(self.tree.heads) if head == node]
        below = {child: self.translations(child) for child in dependents}
        best = {}

        def grow(words, values, head_string, attached, sides, waiting):
            if not waiting:
                if words not in best or self.score(values) > self.score(best[words]):
                    best[words] = values
                return
            dependent = waiting[0]
            for string, inner in below[dependent].items():
                for orientation, edge in self.edge_rules(dependent, head_string, string):
                    if self.may_attach(node, dependent, orientation, attached, sides):
                        side = orientation.split("_")[0]
                        joined = string + words if side == "left" else words + string
                        more = total(values, inner, edge)
                        grow(
                            joined,
                            more,
                            head_string,
                            [*attached, dependent],
                            {*sides, side},
                            waiting[1:],
                        )

        for (words, values, head_string, covered), order in product(
            self.starts(node), permutations(dependents)
        ):
            inside = [child for child in dependents if child in covered]
            outward = all(
                not (node < later < earlier or earlier < later < node)
                for index, earlier in enumerate(order)
                for later in order[index:]
            )
            if outward and sorted(order[: len(inside)]) == inside:
                sides = {"left" if child < node else "right" for child in inside}
                grow(words, total(values), head_string, inside, sides, order[len(inside) :])
        return best
