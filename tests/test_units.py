import numpy as np

from fairseq_detg.decoder.scorers.lexicon import FIRST_WORD, MARKER, OTHER
from fairseq_detg.decoder.scorers.shortlist import BOUNDARY, UNKNOWN, Shortlist
from fairseq_detg.decoder.scorers.units import Units, shared_affixes
from fairseq_detg.text.vocabulary import Vocabulary

WORDS = ["walked", "talked", "walks", "器官", "机器", "官"]


def test_words_share_the_rows_of_their_affixes():
    affixes = shared_affixes(WORDS, 100)
    assert set(affixes) == {"<w", "<wal", "d>", "ed>", "ked>", "器", "官"}
    units = Units(Shortlist(Vocabulary(WORDS, np.array([2, 2, 2, 2, 1, 1])), 10), affixes)
    table = units.of_vocabulary(WORDS)
    assert table.max() == len(units) - 1
    assert {*table[MARKER], *table[-1]} == {BOUNDARY} and {*table[OTHER]} == {UNKNOWN}
    # A word that training saw once has only its affixes, just as a new one.
    assert np.array_equal(table[FIRST_WORD + 4 : -1], units.of_unknown(WORDS[4:]))
    walked, (unseen, nothing) = table[FIRST_WORD], units.of_unknown(["baked", ""])
    assert len({*walked} & {*unseen} - {*nothing}) == 3
