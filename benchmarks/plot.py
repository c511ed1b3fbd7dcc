"""Draws BLEU against speed from a Markdown table that has the columns "BLEU" and "words/s".

python benchmarks/plot.py docs/results.md docs/speed.svg
"""

import argparse
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure


def points(page: str) -> dict[str, tuple[float, float]]:
    for block in page.split("\n\n"):
        header, *rows = ([c.strip(" `") for c in line.split("|")] for line in block.split("\n"))
        if {"BLEU", "words/s"} <= set(header):
            x, y = header.index("words/s"), header.index("BLEU")
            return {r[1]: (float(r[x].replace(",", "")), float(r[y])) for r in rows[1:] if r[x]}
    raise SystemExit("there is no such table")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("page", type=Path)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    with rc_context({"svg.hashsalt": "detg", "svg.fonttype": "none"}):
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.add_subplot(xlabel="source words per second, one thread", ylabel="BLEU")
        axes.set_xscale("log")
        axes.set_xticks([100, 300, 1000, 3000, 10_000], ["100", "300", "1,000", "3,000", "10,000"])
        for name, point in points(args.page.read_text("utf-8")).items():
            axes.scatter(*point, color="C3" if name.startswith(("Moses", "small")) else "C0")
            axes.annotate(
                name,
                point,
                xytext=(0, -15 if len(name) > 12 else 7),
                textcoords="offset points",
                ha="center",
            )
        axes.minorticks_off()
        axes.margins(y=0.15)
        axes.set_xlim(80, 10_000)
        figure.savefig(args.picture, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
