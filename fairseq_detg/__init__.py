"""Syntax-based translation by dependency edge transfer.

Importing this package neither imports nor changes fairseq. `fairseq_detg.plugin` does both.
"""

from typing import TYPE_CHECKING, Any

from fairseq_detg.errors import DetgError

if TYPE_CHECKING:
    from fairseq_detg.translator import Translator

__all__ = ["DetgError", "Translator"]
__version__ = "0.5.0"


def __getattr__(name: str) -> Any:
    """Imports the decoder only when it is asked for, so that `detg --help` is quick."""
    if name != "Translator":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fairseq_detg.translator import Translator

    return Translator
