"""Counts the outputs that repeat themselves or lose a number, for the outputs of any programs.

    python benchmarks/faults.py SOURCE REFERENCE OUTPUT...

An output repeats itself if some run of three words is more frequent in it than any is in the
reference. A number counts if the source and the reference write it with the same digits.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from fairseq_detg.text.lines import read_lines, read_parallel_lines


def repeats(line: str) -> int:
    words = re.findall(r"\w+", line.lower())
    return max(Counter(zip(words, words[1:], words[2:], strict=False)).values(), default=1)


def numbers(line: str) -> set[str]:
    return {re.sub(r"\D", "", each) for each in re.findall(r"\d+(?:[.,]\d+)*", line)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("outputs", type=Path, nargs="+")
    args = parser.parse_args()
    sources = list(read_lines(args.source))
    references, *outputs = (
        read_parallel_lines(path, len(sources), args.source)
        for path in (args.reference, *args.outputs)
    )
    wanted = [numbers(s) & numbers(r) for s, r in zip(sources, references, strict=True)]
    print(f"{len(sources)} lines, {sum(map(bool, wanted))} with numbers")
    for path, lines in zip(args.outputs, outputs, strict=True):
        repeating = sum(repeats(a) > repeats(b) for a, b in zip(lines, references, strict=True))
        losing = sum(bool(own - numbers(line)) for own, line in zip(wanted, lines, strict=True))
        print(f"{path}: {repeating} repeat themselves, {losing} lose or change a number")


if __name__ == "__main__":
    main()
