"""Stores the core's structs of arrays. The names in a file are the names of the struct's fields."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from fairseq_detg.errors import FileError
from fairseq_detg.storage.arrays import Array, ArrayFormat, LazyArray
from fairseq_detg.storage.stored_file import StoredFile


class Struct(Protocol):
    """A class made by `bind_stored` in csrc/bindings/fields.h."""

    @staticmethod
    def fields() -> Mapping[str, Any]:
        """Each field's dtype, or its class if it is a struct too."""


_S = TypeVar("_S", bound=Struct)


def arrays_of(struct: Struct, prefix: str = "") -> dict[str, Array]:
    """The arrays of an inner struct are named "outer.inner". A field that is None is left out."""
    arrays = {}
    for name, kind in struct.fields().items():
        value = getattr(struct, name)
        if not isinstance(kind, np.dtype):
            arrays.update(arrays_of(value, f"{prefix}{name}."))
        elif value is not None:
            arrays[prefix + name] = value
    return arrays


def load_struct(
    form: ArrayFormat,
    source: Path | StoredFile,
    cls: type[_S] | Mapping[int, type[_S]],
    renamed: Mapping[str, str] | None = None,
    **more: object,
) -> _S:
    """A large table is verified later, as the core reads it.

    Where versions differ in their structs, `cls` has each one's. `renamed` has today's names for
    the arrays of an earlier version. `more` goes to the constructor.
    """
    file = StoredFile.of(source)
    version, arrays = form.open(file)
    arrays = {(renamed or {}).get(name, name): array for name, array in arrays.items()}
    try:
        return _construct(cls[version] if isinstance(cls, Mapping) else cls, arrays, "", **more)
    except (TypeError, ValueError) as error:
        # pybind11's TypeError only lists the arguments.
        cause = error if isinstance(error, ValueError) else "an array is missing or mistyped"
        raise FileError(file.path, None, f"invalid {form.kind}: {cause}") from error


def _construct(cls: type[_S], arrays: Mapping[str, LazyArray], prefix: str, **more: object) -> _S:
    for name, kind in cls.fields().items():
        if not isinstance(kind, np.dtype):
            more[name] = _construct(kind, arrays, f"{prefix}{name}.")
        else:
            more[name] = _migrated(arrays.get(prefix + name), kind)
    return cls(**more)


def _migrated(array: LazyArray | None, dtype: np.dtype[Any]) -> object:
    """Released files store records and flags as plain bytes."""
    if isinstance(array, tuple):
        return _migrated(array[0], dtype), array[1]
    if array is not None and array.dtype == np.uint8 and dtype.kind in "Vb":
        return array.view(dtype)
    return array
