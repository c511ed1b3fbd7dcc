"""Explanations as one HTML page that needs no other file, no network and no script."""

from collections.abc import Iterable, Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairseq_detg.decoder.system import System
from fairseq_detg.explain.drawing import draw
from fairseq_detg.explain.explanation import Explanation


def as_page(explanations: Iterable[Explanation], system: System) -> Iterator[str]:
    """The page in pieces, so that a long input never sits in memory."""
    environment = Environment(
        loader=PackageLoader("fairseq_detg", "explain"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("page.html")
    return template.generate(explanations=explanations, system=system, draw=draw)
