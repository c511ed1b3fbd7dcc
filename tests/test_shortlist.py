import numpy as np
import pytest

from fairseq_detg.decoder.scorers.shortlist import UNKNOWN, PieceShortlist, Shortlist
from fairseq_detg.models.joint_lm import JointConfig, Nnjm
from fairseq_detg.text.vocabulary import Vocabularies, Vocabulary


@pytest.fixture(params=["words", "target"])
def vocabulary(request, data):
    return getattr(Vocabularies.load(data), request.param)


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


def test_a_stored_shortlist_numbers_words_as_before(vocabulary):
    for shortlist in (Shortlist(vocabulary, 100), PieceShortlist(vocabulary, 100, 50)):
        # Other spellings would give other pieces, if the stored ones were not used.
        respelt = Vocabulary([word[::-1] for word in vocabulary.words], vocabulary.counts)
        restored, ids = shortlist.stored().restore(respelt), np.arange(len(vocabulary))
        assert np.array_equal(restored.encode(ids), shortlist.encode(ids))
        unseen = (np.full(len(ids), -1), vocabulary.words)
        assert np.array_equal(restored.with_spellings(*unseen), shortlist.with_spellings(*unseen))


def test_the_piece_model_comes_from_the_checkpoint(data):
    vocabularies = Vocabularies.load(data)
    stored, loaded = (Nnjm(JointConfig(size=4, pieces=300), vocabularies) for _ in range(2))
    stored.source_words.piece_model = PieceShortlist(vocabularies.words, 100, 50).piece_model
    ids = np.arange(len(vocabularies.words))
    assert not np.array_equal(loaded.source_words.ends(ids), stored.source_words.ends(ids))
    loaded.load_state_dict(stored.state_dict())
    assert np.array_equal(loaded.source_words.ends(ids), stored.source_words.ends(ids))
