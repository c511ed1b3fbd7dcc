"""Raw source text to dependency trees."""

from fairseq_detg.parsing.base import PARSERS, Parser, register_parser

__all__ = ["PARSERS", "Parser", "register_parser"]
