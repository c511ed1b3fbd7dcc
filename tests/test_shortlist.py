import numpy as np
import pytest
from support import SYSTEMS

from fairseq_detg.models.shortlist import UNKNOWN, PieceShortlist, Shortlist
from fairseq_detg.text.vocabulary import Vocabularies


@pytest.fixture(params=["words", "target"])
def vocabulary(request, work):
    return getattr(Vocabularies.load(work / "systems" / SYSTEMS[0]), request.param)


def test_pieces_tell_rare_words_apart(vocabulary):
    ids = np.arange(len(vocabulary))
    plain, pieces = Shortlist(vocabulary, 100), PieceShortlist(vocabulary, 100, 300)
    assert np.array_equal(pieces.encode(ids[:100]), plain.encode(ids[:100]))
    assert set(plain.encode(ids[100:])) == {UNKNOWN}
    rare = set(pieces.encode(ids[100:]))
    assert len(rare) > 100
    assert UNKNOWN in rare
    assert rare - {UNKNOWN} <= set(range(len(plain), len(pieces)))
    assert pieces.encode(np.array([-1, len(vocabulary)])).tolist() == [UNKNOWN, UNKNOWN]


def test_an_unseen_word_is_known_by_its_spelling(vocabulary):
    pieces, ids = PieceShortlist(vocabulary, 100, 300), np.arange(100, 150)
    unseen = pieces.with_spellings(np.full(50, -1), vocabulary.words[100:150])
    assert np.array_equal(pieces.ends(unseen), pieces.ends(ids))
    assert np.array_equal(pieces.encode(unseen), pieces.encode(ids))


def test_the_piece_model_comes_from_the_checkpoint(vocabulary):
    stored, ids = PieceShortlist(vocabulary, 100, 50), np.arange(len(vocabulary))
    loaded = PieceShortlist(vocabulary, 100, 300)
    loaded.load_state_dict(stored.state_dict())
    assert np.array_equal(loaded.ends(ids), stored.ends(ids))
