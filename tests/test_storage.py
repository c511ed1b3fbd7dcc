import numpy as np
import pytest

from fairseq_detg._core import BLOCK_SIZE
from fairseq_detg.errors import FileError
from fairseq_detg.storage import ArrayFormat, StoredFile, verified
from fairseq_detg.storage.atomic import atomic_write

FORMAT = ArrayFormat("things", 1)
ARRAYS = {"a": np.arange(3, dtype=np.uint8), "none": np.zeros(0), "b": np.array([0.5, -2])}


@pytest.fixture
def stored(tmp_path):
    FORMAT.save(tmp_path / "f.bin", ARRAYS)
    return tmp_path / "f.bin"


def test_round_trip(stored):
    np.testing.assert_equal(FORMAT.load(stored), ARRAYS)


def test_shapes_and_records_are_kept(stored):
    padded = np.dtype([("flag", "u1"), ("values", "<f4", (2,))], align=True)
    arrays = {
        "records": np.array([(1, [2, 3]), (4, [5, 6])], padded),
        "matrix": np.arange(6, dtype=np.int32).reshape(2, 3).T,
        "no rows": np.zeros((0, 5), bool),
        "number": np.array(7),
    }
    FORMAT.save(stored, arrays)
    for name, loaded in FORMAT.load(stored).items():
        np.testing.assert_array_equal(loaded, arrays[name], strict=True)


def test_every_truncation_is_noticed(stored):
    whole = stored.read_bytes()
    for size in range(len(whole)):
        stored.write_bytes(whole[:size])
        with pytest.raises(FileError, match=r"f\.bin"):
            FORMAT.load(stored)


def test_every_flipped_bit_is_noticed(stored):
    whole = int.from_bytes(stored.read_bytes(), "little")
    size = stored.stat().st_size
    for bit in range(8 * size):
        with pytest.raises(FileError, match=r"f\.bin"):
            FORMAT.load(StoredFile(stored, (whole ^ 1 << bit).to_bytes(size, "little")))


@pytest.mark.parametrize("more", [-1, 0, 1])
def test_a_file_may_end_anywhere_in_a_block(stored, more):
    arrays = {"a": np.ones(2 * BLOCK_SIZE - 128 + more, np.uint8)}  # after a header of 128 bytes
    FORMAT.save(stored, arrays)
    np.testing.assert_equal(FORMAT.load(stored), arrays)
    stored.write_bytes(b"\1\1\1\2".join(stored.read_bytes().rsplit(b"\1" * 4, 1)))
    with pytest.raises(FileError, match="damaged"):
        FORMAT.load(stored)


def test_a_lazy_load_verifies_only_what_is_read(stored):
    FORMAT.save(stored, {"small": np.arange(3), "large": np.zeros(BLOCK_SIZE)})
    damaged = bytearray(stored.read_bytes())
    damaged[3 * BLOCK_SIZE] = 1
    stored.write_bytes(damaged)
    arrays = FORMAT.load_lazily(stored)
    assert verified(arrays["small"]).tolist() == [0, 1, 2]
    with pytest.raises(FileError, match=r"f\.bin: the file is truncated or damaged"):
        verified(arrays["large"])


def test_another_kind_or_version_is_refused(stored):
    with pytest.raises(FileError, match="expected rules, found things"):
        ArrayFormat("rules", 1).load(stored)
    ArrayFormat("things", 2).save(stored, ARRAYS)
    with pytest.raises(FileError, match="has version 2"):
        FORMAT.load(stored)


def test_python_objects_are_never_loaded(stored):
    header = b'{"kind": "things", "version": 1, "arrays": {"a": ["|O8", 1]}}'
    stored.write_bytes(b"fairseq-detg\n" + header + b"\n" + bytes(200))  # it has no checksums
    with pytest.raises(FileError, match="damaged"):
        FORMAT.load(stored)


def test_a_failed_write_leaves_the_old_file(stored):
    before = stored.read_bytes()
    with pytest.raises(ZeroDivisionError), atomic_write(stored) as file:
        file.write(b"%d" % (1 // 0))
    assert stored.read_bytes() == before
    assert list(stored.parent.iterdir()) == [stored]
