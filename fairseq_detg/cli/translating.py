"""`detg translate` and `detg explain`."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict
from itertools import chain, islice, starmap
from pathlib import Path

from fairseq_detg.cli.output import as_json, write
from fairseq_detg.decoder.review import Summary
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.documents.formats import FORMATS, format_of, translate_document
from fairseq_detg.errors import DetgError
from fairseq_detg.limits import MAX_DOCUMENT_BYTES
from fairseq_detg.parallel import SWITCH_SECONDS, bursts, shard_of
from fairseq_detg.parsing.segments import read_segments
from fairseq_detg.progress import tracked
from fairseq_detg.text.lines import STANDARD_INPUT, open_unpacked, read_input, writing
from fairseq_detg.text.tree import Tree
from fairseq_detg.translator import Translator

logger = logging.getLogger(__name__)


def translate(args: Namespace) -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    is_by_line = args.nbest or args.trace or args.num_shards > 1
    form = args.format or (format_of(args.input) if args.input and not is_by_line else None)
    if form in FORMATS and is_by_line:
        raise DetgError(f"--nbest, --trace and shards are for lines, not for --format {form}")
    summary = _translate_document(args, form) if form in FORMATS else _translate_lines(args)
    for line in summary.lines():
        logger.info("%s", line)


def _translate_document(args: Namespace, form: str) -> Summary:
    from fairseq_detg.documents.job import Job

    with open_unpacked(args.input) if args.input else nullcontext(sys.stdin.buffer) as file:
        data = file.read(MAX_DOCUMENT_BYTES + 1)
    job = Job(_load(args), args.input or STANDARD_INPUT, args.threads)
    translated = translate_document(data, form, job)
    with writing(args.output) if args.output else nullcontext(sys.stdout.buffer) as file:
        file.write(translated)
        file.flush()
    return job.summary


def _translate_lines(args: Namespace) -> Summary:
    (first, end), translator = _shard(args), _load(args)
    options = args.nbest or 1, args.threads, args.batch_size, args.trace
    lists = chain.from_iterable(
        translator.decoder.translate(trees, *options)
        for trees in _trees(args, translator, first, end)
    )

    summary = Summary(translator.decoder.system.calibration)

    def lines(segment: int, found: list[Translation]) -> list[str]:
        summary.add(found[0], segment + 1)
        if args.nbest:
            return [translation.nbest_line(segment) for translation in found]
        text = translator.finish(found[0])
        return [as_json({"text": text, **asdict(found[0])}) if args.trace else text]

    numbered = enumerate(tracked(lists, "translating") if args.output else lists, first)
    write(args.output, chain.from_iterable(starmap(lines, numbered)))
    return summary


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
