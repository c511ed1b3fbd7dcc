"""Finds features, scorers, parsers and metrics by name: ours, and those of other packages.

A class gets its name from a decorator, or from an entry point of an installed package. A stored
system holds only names, so loading one never imports code that its files point to.
"""

import inspect
import os
import pkgutil
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from fairseq_detg.errors import DetgError

if TYPE_CHECKING:
    from importlib import metadata

# Training processes and cluster jobs inherit this, and so find the same extensions.
_USER_DIR_VARIABLE = "DETG_USER_DIR"


class Extension:
    name: str  # set when the class is registered


T = TypeVar("T", bound=Extension)
Subclass = TypeVar("Subclass", bound=type)


class UnknownNameError(DetgError):
    pass


class Registry(Generic[T]):
    def __init__(self, kind: str, base: type[T], built_in: Mapping[str, str]) -> None:
        """`built_in` has "module:Class" by name. Each is imported only when it is asked for."""
        self.kind, self._base, self._built_in = kind, base, built_in
        self._group = f"fairseq_detg.{kind}s"
        self._classes: dict[str, type[T]] = {}

    def register(self, name: str) -> Callable[[Subclass], Subclass]:
        """A class decorator."""

        def add(cls: Subclass) -> Subclass:
            if name in self._built_in or name in self._classes:
                raise DetgError(f"there is a {self.kind} named {name!r} already")
            self._add(name, cls)
            return cls

        return add

    def __getitem__(self, name: str) -> type[T]:
        if name not in self._classes:
            self.check_known(name)
        if name not in self._classes and name in self._built_in:
            self._add(name, pkgutil.resolve_name(self._built_in[name]))
        elif name not in self._classes:
            self._add(name, _load(self._entry_points()[name]))
        return self._classes[name]

    def __contains__(self, name: str) -> bool:
        """Imports no class, and reads the installed packages' metadata only if it must."""
        return name in self._built_in or name in self._classes or name in self.names()

    def check_known(self, name: str) -> None:
        if name not in self:
            known = ", ".join(self.names())
            raise UnknownNameError(f"there is no {self.kind} named {name!r}, only {known}")

    def names(self) -> list[str]:
        _import_inherited_user_dir()
        return [*dict.fromkeys([*self._built_in, *self._classes, *self._entry_points().names])]

    def provider(self, name: str) -> str | None:
        """The package or module that has this extension. None for one of ours."""
        if name in self._built_in:
            return None
        points = self._entry_points().select(name=name)
        packages = (point.dist.name for point in points if point.dist)
        return next(packages, None) or self[name].__module__.partition(".")[0]

    def source(self, name: str) -> str:
        """An extension's code, so that what was built with it is built again when it changes."""
        module = None if name in self._built_in else sys.modules.get(self[name].__module__)
        return inspect.getsource(module) if module and hasattr(module, "__file__") else ""

    def load_installed(self) -> None:
        """Imports every extension, for what it registers with fairseq."""
        for name in self.names():
            if name not in self._built_in:
                self[name]

    def _add(self, name: str, cls: type) -> None:
        if not (isinstance(cls, type) and issubclass(cls, self._base)):
            raise DetgError(f"the {self.kind} {name!r} must be a subclass of {self._base.__name__}")
        cls.name, self._classes[name] = name, cls

    def _entry_points(self) -> "metadata.EntryPoints":
        from importlib import metadata  # slow to import

        return metadata.entry_points(group=self._group)


def use_user_dir(folder: Path) -> None:
    """Imports a package of extensions by its path, as fairseq's `--user-dir` does."""
    os.environ[_USER_DIR_VARIABLE] = os.path.abspath(folder)
    _import_inherited_user_dir()


def _import_inherited_user_dir() -> None:
    if not os.environ.get(_USER_DIR_VARIABLE):
        return
    folder = Path(os.environ[_USER_DIR_VARIABLE])
    if not (folder / "__init__.py").is_file():
        raise DetgError(f"--user-dir {folder} is not a Python package: it has no __init__.py")
    if folder.name not in sys.modules:
        sys.path.insert(0, str(folder.parent))
    if not any(map(folder.samefile, getattr(import_module(folder.name), "__path__", []))):
        raise DetgError(f"--user-dir {folder} has the name of another module; rename it")


def _load(point: "metadata.EntryPoint") -> type:
    try:
        loaded: type = point.load()
    except (ImportError, AttributeError) as error:
        raise DetgError(f"the extension {point.value} cannot be imported: {error}") from error
    return loaded
