"""Links the words of one corrected pair, by what the rules know of them.

What is left over on both sides is mostly what the user has corrected. It is linked by its place.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, product
from math import exp

from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.text.links import Link
from fairseq_detg.text.vocabulary import Vocabularies, Vocabulary

_STEM_LETTERS, _STEM_SHARE = 5, 0.5
_MIN_SCORE, _MIN_FURTHER_SCORE = 0.004, 0.03  # for a word's first link, and for a further one
_DIAGONAL_WEIGHT = 3
_MAX_RUN = 4  # words that are linked as a block
_MAX_EDITED_WORDS, _MAX_EDITED_SHARE = 3, 0.2
_FUNCTION_WORDS, _WORDS_PER_FUNCTION_WORD = 100, 40


def align_pair(
    sentence: Prepared,
    target: Sequence[str],
    known: Iterable[tuple[int, int, float]],
    vocabularies: Vocabularies,
) -> list[Link]:
    """`target` is in lower case. `known` has source positions, target ids and their scores."""
    source = sentence.source.tree.words
    scores = _scores(sentence, target, known)
    links = _competitive(scores, len(source), len(target))
    sides = (source, vocabularies.words), (target, vocabularies.target)
    runs = [_free_runs(*side, {link[k] for link in links}) for k, side in enumerate(sides)]
    return sorted(links | set(_blocks(runs[0], runs[1], links, len(source), len(target))))


def edited_words(before: list[str], after: list[str], vocabulary: Vocabulary) -> set[int]:
    """The places of the words that a user put into the system's own translation.

    There are none if most of it was written anew, as its words are then no choice against ours.
    """
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    changed = max(len(before), len(after)) - sum(block.size for block in blocks)
    if changed > max(_MAX_EDITED_WORDS, _MAX_EDITED_SHARE * len(after)):
        return set()
    groups = groupby(range(len(after)), lambda at: after[at] not in before)
    runs = [list(run) for is_new, run in groups if is_new]
    return {at for run in runs if any(is_content(after[k], vocabulary) for k in run) for at in run}


def is_content(word: str, vocabulary: Vocabulary) -> bool:
    frequent = min(_FUNCTION_WORDS, len(vocabulary) // _WORDS_PER_FUNCTION_WORD)
    return any(map(str.isalpha, word)) and vocabulary.ids.get(word, frequent) >= frequent


def _scores(
    sentence: Prepared, target: Sequence[str], known: Iterable[tuple[int, int, float]]
) -> dict[Link, float]:
    places = defaultdict(list)
    for at, word in enumerate(target):
        places[word[:_STEM_LETTERS]].append(at)
    offers = [(position, sentence.target_words([word])[0], s) for position, word, s in known]
    for position, (_, copy) in enumerate(sentence.copies):
        offers += [(position, word.lower(), 1.0) for word in copy]
    scores: dict[Link, float] = {}
    for position, word, score in offers:
        for at in places.get(word[:_STEM_LETTERS], ()):
            own = score if target[at] == word else _STEM_SHARE * score
            scores[position, at] = max(own, scores.get((position, at), 0))
    return scores


def _competitive(scores: dict[Link, float], sources: int, targets: int) -> set[Link]:
    """The likeliest first (Melamed 2000). A word's further links must touch those that it has."""

    def rank(link: Link) -> float:
        distance = abs((link[0] + 0.5) / sources - (link[1] + 0.5) / targets)
        before, after = (scores.get((link[0] + k, link[1] + k), 0) for k in (-1, 1))
        return scores[link] * exp(-_DIAGONAL_WEIGHT * distance) * (1 + 3 * (before + after))

    ranked = sorted(scores, key=rank, reverse=True)
    links: set[Link] = set()
    used_sources, used_targets = set[int](), set[int]()
    for is_first, (i, j) in product((True, False), ranked):
        if is_first:
            fits = i not in used_sources and j not in used_targets and rank((i, j)) > _MIN_SCORE
        else:
            beside = [(i, j - 1), (i, j + 1)] * (j not in used_targets)
            beside += [(i - 1, j), (i + 1, j)] * (i not in used_sources)
            fits = scores[i, j] > _MIN_FURTHER_SCORE and not links.isdisjoint(beside)
        if fits:
            links.add((i, j))
            used_sources.add(i)
            used_targets.add(j)
    return links


def _free_runs(words: Sequence[str], vocabulary: Vocabulary, linked: set[int]) -> list[range]:
    """Runs of unlinked words, without the function words at their ends if any others are left."""

    def is_free(at: int) -> bool:
        return at not in linked and any(map(str.isalpha, words[at]))

    runs = [list(run) for free, run in groupby(range(len(words)), is_free) if free]
    rare = [[k for k in run if is_content(words[k], vocabulary)] for run in runs]
    chosen = [*filter(None, rare)] or (runs if len(runs) == 1 else [])
    return [range(run[0], run[-1] + 1) for run in chosen]


def _blocks(
    sources: list[range], targets: list[range], links: set[Link], size: int, target_size: int
) -> Iterator[Link]:
    """Two runs belong together if they have the same neighbour, or if there are no others."""
    anchors = {*links, (-1, -1), (size, target_size)}
    linked_sources, linked_targets = ({link[side] for link in anchors} for side in (0, 1))

    def neighbours(run: range, linked: set[int]) -> tuple[int, int]:
        return max(k for k in linked if k < run.start), min(k for k in linked if k >= run.stop)

    sides = (sources, linked_sources), (targets, linked_targets)
    short = [
        [(run, neighbours(run, own)) for run in runs if len(run) <= _MAX_RUN] for runs, own in sides
    ]
    pairs = []
    for (source, around), (target, beside) in product(*short):
        support = sum(link in anchors for link in product(around, beside))
        if support or len(sources) == len(targets) == 1:
            pairs.append((-support, abs(len(source) - len(target)), source.start, source, target))
    used_sources, used_targets = set[range](), set[range]()
    for *_, source, target in sorted(pairs, key=lambda pair: pair[:3]):
        if source not in used_sources and target not in used_targets:
            used_sources.add(source)
            used_targets.add(target)
            yield from product(source, target)
