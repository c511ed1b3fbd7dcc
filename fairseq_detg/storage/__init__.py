"""The stored form of arrays, and how a file is known to be whole."""

from fairseq_detg.storage.arrays import Array, ArrayFormat, Arrays, verified
from fairseq_detg.storage.dtypes import (
    BoolArray,
    ByteArray,
    DoubleArray,
    FloatArray,
    Int32Array,
    Int64Array,
)
from fairseq_detg.storage.stored_file import Folder, StoredFile
from fairseq_detg.storage.structs import Struct, arrays_of, load_struct
from fairseq_detg.storage.versions import check_version

__all__ = [
    "Array",
    "ArrayFormat",
    "Arrays",
    "BoolArray",
    "ByteArray",
    "DoubleArray",
    "FloatArray",
    "Folder",
    "Int32Array",
    "Int64Array",
    "StoredFile",
    "Struct",
    "arrays_of",
    "check_version",
    "load_struct",
    "verified",
]
