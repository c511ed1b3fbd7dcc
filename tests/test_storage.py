import numpy as np
import pytest

from fairseq_detg.drafts import replacing
from fairseq_detg.errors import FileError
from fairseq_detg.storage import ArrayFormat

FORMAT = ArrayFormat("things", 1)
ARRAYS = {"a": np.arange(3, dtype=np.uint8), "none": np.zeros(0), "b": np.array([0.5, -2])}


@pytest.fixture
def stored(tmp_path):
    FORMAT.save(tmp_path / "f.bin", ARRAYS)
    return tmp_path / "f.bin"


def test_round_trip(stored):
    np.testing.assert_equal(FORMAT.load(stored), ARRAYS)


def test_every_truncation_is_noticed(stored):
    whole = stored.read_bytes()
    for size in range(len(whole)):
        stored.write_bytes(whole[:size])
        with pytest.raises(FileError, match=r"f\.bin"):
            FORMAT.load(stored)


def test_another_kind_or_version_is_refused(stored):
    with pytest.raises(FileError, match="expected rules, found things"):
        ArrayFormat("rules", 1).load(stored)
    ArrayFormat("things", 2).save(stored, ARRAYS)
    with pytest.raises(FileError, match="has version 2"):
        FORMAT.load(stored)


def test_python_objects_are_never_loaded(stored):
    stored.write_bytes(stored.read_bytes().replace(b"<f8", b"|O8"))
    with pytest.raises(FileError, match="damaged"):
        FORMAT.load(stored)


def test_a_failed_write_leaves_the_old_file(stored):
    before = stored.read_bytes()
    with pytest.raises(ZeroDivisionError), replacing(stored) as file:
        file.write(b"%d" % (1 // 0))
    assert stored.read_bytes() == before
    assert list(stored.parent.iterdir()) == [stored]
