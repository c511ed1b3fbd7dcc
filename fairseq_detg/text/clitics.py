"""Finds the little words that an apostrophe joins to others, such as French l' and English 's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection

_MIN_CLITIC_HOSTS = 3
_MIN_FREE_HOST_SHARE = 0.1


def find_clitics(words: Collection[str]) -> dict[str, int]:
    """Each with the number of its hosts. The words are in lower case, with ASCII's apostrophe.

    Of a word's two parts, the clitic is the one that more words share. Some of its hosts must also
    stand alone, which those of Ukrainian пам' do not.
    """
    pairs = [word.split("'") for word in words if word.count("'") == 1 and len(word) > 1]
    readings = [((f"'{tail}", head), (f"{head}'", tail)) for head, tail in pairs]
    shared = Counter(clitic for both in readings for clitic, _ in both)
    hosts: dict[str, list[str]] = defaultdict(list)
    for both in readings:
        clitic, host = max(both, key=lambda reading: shared[reading[0]])
        hosts[clitic].append(host)
    clitics = Counter(
        {
            clitic: len(own)
            for clitic, own in hosts.items()
            if len(own) >= _MIN_CLITIC_HOSTS
            and sum(host in words for host in own) >= _MIN_FREE_HOST_SHARE * len(own)
        }
    )
    # What takes the place of a clitic is one too: "i'll" and "i've" give away the 'm of "i'm".
    places = Counter((clitic[0] == "'", host) for clitic in clitics for host in hosts[clitic])
    return clitics + Counter(
        clitic
        for both in readings
        if not any(clitic in clitics for clitic, _ in both)
        for clitic, host in both
        if places[clitic[0] == "'", host] > 1
    )


def split_clitics(word: str, count: Callable[[str], int]) -> list[str]:
    """`count` says how well a clitic or a word is known. A known word stays whole."""
    before: list[str] = []
    after: list[str] = []
    while "'" in word[1:-1] and not count(word):
        first, last = word.index("'", 1) + 1, word.rindex("'", 0, -1)
        if not count(word[last:]) and count(word[last - 1 :]) and count(word[: last - 1]):
            last -= 1  # the Penn Treebank has "do n't"
        proclitic, enclitic = count(word[:first]), count(word[last:])
        if not proclitic and not enclitic:
            break
        if proclitic > enclitic:
            before.append(word[:first])
            word = word[first:]
        else:
            after.append(word[last:])
            word = word[:last]
    return [*before, word, *reversed(after)]
