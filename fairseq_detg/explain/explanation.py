"""Gathers an explanation. Its fields are the JSON that `detg explain --json` writes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.decoder.translation import AppliedRule, Translation
from fairseq_detg.explain.sentences import TrainingSentences
from fairseq_detg.explain.training_pairs import find_pairs
from fairseq_detg.text.tree import Tree
from fairseq_detg.translator import Translator


@dataclass(frozen=True)
class Word:
    form: str
    tag: str
    head: int
    relation: str
    translation: list[str]  # the target words linked to it
    edge_rule: int | None  # the rule that places it beside its head
    word_rule: int  # the rule that translates it


@dataclass(frozen=True)
class Example:
    source: list[str]
    target: list[str]


@dataclass(frozen=True)
class Rule:
    kind: str
    positions: list[int]
    source: str
    target: str
    score: float  # of the features that need no context
    values: dict[str, float]
    example: Example | None  # a training pair that it came from, if examples were asked for


@dataclass(frozen=True)
class Share:
    feature: str
    value: float
    weight: float
    score: float


@dataclass(frozen=True)
class RunnerUp:
    text: str
    score: float
    differences: dict[str, float]  # from the winner's score, by feature, the largest first


@dataclass(frozen=True)
class Explanation:
    source: str
    text: str
    score: float
    words: list[Word]  # as search saw them: a name or a glossary term is one
    target_words: list[str]
    links: list[tuple[int, int]]
    rules: list[Rule]
    shares: list[Share]
    runners_up: list[RunnerUp]


def explain(
    translator: Translator, trees: Iterable[Tree], runners_up: int, with_examples: bool = False
) -> Iterator[Explanation]:
    """The explanations quote training pairs only if `with_examples` is set."""
    decoder = translator.decoder
    sentences = find_pairs(decoder.folder, decoder.vocabularies) if with_examples else None

    def explain_tree(tree: Tree) -> Explanation:
        (sentence,) = decoder.prepare([tree])
        found = decoder.search(sentence, 1 + runners_up, trace=True)
        return describe(translator, sentence, found, sentences)

    return map(explain_tree, trees)


def describe(
    translator: Translator,
    sentence: Prepared,
    found: list[Translation],
    sentences: TrainingSentences | None = None,
) -> Explanation:
    """`found` is the sentence's traced n-best list."""
    best, *others = found
    weights = translator.decoder.weights_of(best)
    reader = _DerivationReader(sentence, best, weights, sentences)
    return Explanation(
        source=sentence.given.layout()[0],
        text=translator.finish(best),
        score=best.score,
        words=reader.words(),
        target_words=best.words,
        links=best.links,
        rules=[reader.rule(rule) for rule in reader.rules],
        shares=[Share(n, best.values[n], w, w * best.values[n]) for n, w in weights.items()],
        runners_up=[
            RunnerUp(translator.finish(other), other.score, reader.differences(other))
            for other in others
        ],
    )


class _DerivationReader:
    def __init__(
        self,
        sentence: Prepared,
        best: Translation,
        weights: dict[str, float],
        sentences: TrainingSentences | None,
    ) -> None:
        self._source, self._tree, self._best = sentence.source, sentence.source.tree, best
        self._weights, self._sentences = weights, sentences
        # A rule that keeps two spans in order is shown only if it joins a head to its dependent.
        self.rules = [r for r in best.rules if r.kind == "swap" or not r.bounds or self._joined(r)]
        self._linked: list[list[str]] = [[] for _ in self._tree.words]
        for position, target in best.links:
            self._linked[position].append(best.words[target])

    def words(self) -> list[Word]:
        tree, writers, placers = self._tree, {}, {}
        for number, rule in enumerate(self.rules):
            own = [] if rule.orientation else rule.positions
            writers.update(dict.fromkeys(own, number))
            placers.update(dict.fromkeys(self._joined(rule), number))
        rows = zip(tree.words, tree.tags, tree.heads, tree.relations, self._linked, strict=True)
        return [Word(*row, placers.get(word), writers[word]) for word, row in enumerate(rows)]

    def _joined(self, rule: AppliedRule) -> list[int]:
        """The words that the rule places beside their heads."""
        heads = self._tree.heads
        if rule.bounds:
            first, middle, end = rule.bounds
            return [
                w
                for w in range(first, end)
                if first <= heads[w] < end and (w < middle) != (heads[w] < middle)
            ]
        parts = {*rule.positions, *(node for _, node in rule.slots)}
        return [word for word in parts if heads[word] in parts]

    def rule(self, rule: AppliedRule) -> Rule:
        kind = rule.kind
        if kind == "copy" and rule.head in self._source.constraints:
            kind = self._source.constraints[rule.head].reason
        positions = {*rule.positions, *(node for _, node in rule.slots)}
        if rule.bounds:
            kind, positions = "swap" if kind == "swap" else "kept_order", {*self._joined(rule)}
            source, target = self._span_sides(rule.bounds, kind == "swap")
        else:
            source, target = (
                self._edge_sides(rule) if rule.orientation else self._string_sides(rule)
            )
        pair = (
            self._sentences.pair(rule.pair) if self._sentences and rule.pair is not None else None
        )
        return Rule(
            kind=kind,
            positions=sorted(positions),
            source=source,
            target=target,
            score=sum(self._weights[name] * value for name, value in rule.values.items()),
            values=rule.values,
            example=Example(*pair) if pair else None,
        )

    def differences(self, other: Translation) -> dict[str, float]:
        changes = {
            n: w * (other.values[n] - self._best.values[n]) for n, w in self._weights.items()
        }
        ranked = sorted(changes.items(), key=lambda change: -abs(change[1]))
        return {name: change for name, change in ranked if abs(change) > 1e-6}

    def _edge_sides(self, rule: AppliedRule) -> tuple[str, str]:
        tree, (head, dependent) = self._tree, rule.positions
        head_name = tree.tags[head] if rule.kind == "general_head_edge" else tree.words[head]
        by_tag = rule.kind == "general_dependent_edge"
        name = tree.tags[dependent] if by_tag else tree.words[dependent]
        relation = tree.relations[dependent]
        source = f"{name} ←{relation}─ {head_name}"
        if dependent > head:
            source = f"{head_name} ─{relation}→ {name}"
        return source, (rule.orientation or "").replace("_", ", ")

    def _span_sides(self, bounds: list[int], swaps: bool) -> tuple[str, str]:
        spans = []
        for first, end in pairwise(bounds):
            words = self._tree.words[first:end]
            spans.append(
                f"[{' '.join(words if len(words) < 6 else [*words[:2], '…', *words[-2:]])}]"
            )
        return " ".join(spans), " ".join(reversed(spans) if swaps else spans)

    def _string_sides(self, rule: AppliedRule) -> tuple[str, str]:
        def slot(node: int) -> str:
            return f"[{self._tree.words[node]}]"

        source = dict(zip(rule.positions, rule.source, strict=True))
        source.update({node: slot(node) for _, node in rule.slots})
        target = list(rule.target)
        for place, node in reversed(rule.slots):
            target.insert(place, slot(node))
        return " ".join(source[position] for position in sorted(source)), " ".join(target) or "∅"
