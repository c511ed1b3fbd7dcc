"""`detg translate` and `detg explain`."""

import logging
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, islice, starmap
from pathlib import Path

from fairseq_detg.cli.output import as_json, write
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.decoder.unknown_words import describe_unknown
from fairseq_detg.errors import DetgError
from fairseq_detg.parallel import bursts, shard_of
from fairseq_detg.parsing.segments import read_segments
from fairseq_detg.progress import tracked
from fairseq_detg.text.lines import STANDARD_INPUT, read_input
from fairseq_detg.text.tree import Tree
from fairseq_detg.translator import Translator

logger = logging.getLogger(__name__)

# A thread that returns from search waits this long for its turn. Python's default is 5 ms.
_SWITCH_SECONDS = 5e-4


def translate(args: Namespace) -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    (first, end), translator = _shard(args), _load(args)
    options = args.nbest or 1, args.threads, args.batch_size, args.trace
    lists = chain.from_iterable(
        translator.decoder.translate(trees, *options)
        for trees in _trees(args, translator, first, end)
    )

    treatments: Counter[str] = Counter()

    def lines(segment: int, found: list[Translation]) -> list[str]:
        treatments.update(word.treatment for word in found[0].unknown)
        if args.nbest:
            return [translation.nbest_line(segment) for translation in found]
        text = translator.finish(found[0])
        return [as_json({"text": text, **asdict(found[0])}) if args.trace else text]

    numbered = enumerate(tracked(lists, "translating") if args.output else lists, first)
    write(args.output, chain.from_iterable(starmap(lines, numbered)))
    if treatments:
        logger.info("%s", describe_unknown(treatments))


def explain(args: Namespace) -> None:
    from fairseq_detg.explain import explanation, page, terminal

    if args.text and args.input:
        raise DetgError("give text or --input, not both")
    translator = _load(args)
    runs = [translator.reader().trees(args.text)] if args.text else _trees(args, translator)
    found = explanation.explain(
        translator, chain.from_iterable(runs), args.runners_up, args.examples
    )
    suffix = args.output.suffix.lower() if args.output and not args.json else ""
    if args.html or suffix in (".html", ".htm"):
        write(args.output, page.as_page(found, translator.decoder.system), end="")
    elif args.json or suffix in (".json", ".jsonl"):
        write(args.output, (as_json(asdict(each)) for each in found))
    else:
        write(args.output, (line for e in found for line in terminal.as_text(e, args.examples)))


def _load(args: Namespace) -> Translator:
    options = {"parser": args.parser, "glossary": args.glossary, "check_tags": not args.any_tags}
    return Translator.load(args.system, **options)


def _segments(args: Namespace) -> Iterator[str | Tree]:
    return read_segments(
        read_input(args.input, nfc=False), args.input or STANDARD_INPUT, args.format
    )


def _trees(
    args: Namespace, translator: Translator, first: int = 0, end: int | None = None
) -> Iterator[Iterator[Tree]]:
    """Reads the trees in groups. A group ends where a pipe pauses, so that it is answered then."""
    segments = islice(_segments(args), first, end)
    reader = translator.reader(args.input or STANDARD_INPUT, first)
    is_file = Path(args.input or "/dev/stdin").is_file()
    return map(reader.trees, [segments] if is_file else bursts(segments))


def _shard(args: Namespace) -> tuple[int, int | None]:
    if (args.shard_id, args.num_shards) == (0, 1):
        return 0, None
    if not args.input or args.input.is_fifo():
        raise DetgError("shards need --input with a file, which is read twice")
    shard = shard_of(sum(1 for _ in _segments(args)), args.shard_id, args.num_shards)
    return shard.start, shard.stop
