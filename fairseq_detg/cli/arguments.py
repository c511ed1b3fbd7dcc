"""The arguments of every sub-command."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq_detg import __version__
from fairseq_detg.documents.formats import FORMATS
from fairseq_detg.experiments.tables import TABLES
from fairseq_detg.limits import BATCH_SIZE, MAX_NBEST, MAX_SEED, MAX_THREADS
from fairseq_detg.parallel import available_cores


def _number(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return int(text)

    return number


def _named(text: str) -> tuple[str, str]:
    name, is_named, value = text.partition("=")
    if not (name and is_named):
        raise argparse.ArgumentTypeError("expected NAME=...")
    return name, value


def _range(text: str) -> tuple[int, int]:
    if not (numbers := re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", text)):
        raise argparse.ArgumentTypeError("expected a number, or two with a hyphen")
    return int(numbers[1]), int(numbers[2] or numbers[1])


def _settings_parser() -> argparse.ArgumentParser:
    """`--config`, and the flags of any Hydra application."""
    parser = argparse.ArgumentParser(add_help=False)
    file = parser.add_mutually_exclusive_group()
    file.add_argument("--config", type=Path, help="a YAML file of the same settings")
    file.add_argument("--config-name", "-cn", metavar="NAME", help="such a file in --config-dir")
    parser.add_argument(
        *("--config-dir", "-cd", "--config-path", "-cp"),
        type=Path,
        metavar="DIR",
        help="a folder of your own configs and groups, such as system/mine.yaml",
    )
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument(
        "--cfg", "-c", choices=["job", "hydra", "all"], help="print the settings, and run nothing"
    )
    shown.add_argument(
        *("--info", "-i"),
        nargs="?",
        const="all",
        choices=["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"],
        help="print how Hydra composes the settings, and run nothing",
    )
    parser.add_argument("--resolve", action="store_true", help="with --cfg: fill in each ${...}")
    parser.add_argument("--package", "-p", metavar="KEY", help="with --cfg: print only this part")
    return parser


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("detg", description="Translation by dependency edge transfer.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def shared() -> argparse.ArgumentParser:
        return argparse.ArgumentParser(add_help=False)

    def add(name: str, summary: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary, parents=parents)
        command.add_argument(
            "--user-dir", type=Path, metavar="DIR", help="a Python package with your extensions"
        )
        return command

    reads, writes, threaded, seeded, corpus = shared(), shared(), shared(), shared(), shared()
    reads.add_argument("--input", type=Path, help="default: standard input")
    writes.add_argument("--output", type=Path, help="default: standard output")
    threaded.add_argument(
        "--threads",
        type=_number(1, MAX_THREADS),
        default=available_cores(),
        help="default: all cores",
    )
    seeded.add_argument("--seed", type=_number(0, MAX_SEED), default=1)
    corpus.add_argument("trees", type=Path, help="the source side, as CoNLL-U")
    corpus.add_argument("target", type=Path, help="the target side, tokenised")

    settings = _settings_parser()
    overrides: dict[str, Any] = {
        "nargs": "*",
        "metavar": "KEY=VALUE",
        "help": "data=DIR work_dir=WORK [system=PRESET] and any other Hydra override",
    }
    command = add("run", "train, tune and test a system", settings)
    command.add_argument("overrides", **overrides)
    command.add_argument("-m", "--multirun", action="store_true", help="sweep, as in seed=1,2,3")

    command = add("experiment", "run one of the papers' tables, and write a report", settings)
    command.add_argument("table", choices=TABLES)
    command.add_argument("overrides", **overrides)
    command.add_argument("--seeds", type=_number(1, 100), default=3, help="tunings of each row")
    command.add_argument("--name", help="of the report; default: the table's")
    named: dict[str, Any] = {"type": _named, "action": "append", "default": []}
    command.add_argument("--row", metavar="NAME=OVERRIDES", help="one more row to run", **named)
    command.add_argument("--add", metavar="NAME=OUTPUT", help="another program's output", **named)

    system = shared()
    system.add_argument("system", type=Path, help="a folder in WORK/systems")
    parsed, glossed = shared(), shared()
    parsed.add_argument("--parser", help="such as stanza or spacy:MODEL; default: the system's own")
    glossed.add_argument(
        "--glossary", type=Path, help="terms and their translations: TSV, CSV, XLSX or TBX"
    )
    segments = argparse.ArgumentParser(add_help=False, parents=[system, parsed, glossed])
    by_name = "default: by the input's name or first lines"
    segments.add_argument(
        "--any-tags", action="store_true", help="go on even if the input has another tag set"
    )

    command = add("translate", "translate lines or a document", segments, reads, writes, threaded)
    command.add_argument("--format", choices=["text", "conllu", *FORMATS], help=by_name)
    command.add_argument(
        "--batch-size", type=_number(1, 100_000), default=BATCH_SIZE, help="segments"
    )
    command.add_argument("--num-shards", type=_number(1, 100_000), default=1, metavar="N")
    command.add_argument(
        "--shard-id", type=_number(0, 100_000), default=0, help="which Nth of --input, from 0"
    )
    style = command.add_mutually_exclusive_group()
    style.add_argument(
        "--nbest", type=_number(1, MAX_NBEST), metavar="N", help="write n-best lists as Moses does"
    )
    style.add_argument(
        "--trace", action="store_true", help="write each translation with its rules, as JSON"
    )

    command = add("explain", "show why each word was chosen", segments, reads, writes)
    command.add_argument("--format", choices=["text", "conllu"], help=by_name)
    command.add_argument("text", nargs="*", help="segments to explain, in place of --input")
    command.add_argument("--runners-up", type=_number(0, 1000), default=5, metavar="N")
    command.add_argument(
        "--examples",
        action="store_true",
        help="show a training pair for each rule, in every output form (text, JSON and HTML)",
    )
    style = command.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="one line of JSON for each segment")
    style.add_argument("--html", action="store_true", help="one page; the default for FILE.html")

    command = add("learn", "learn corrected pairs, at once", system, parsed, reads)
    command.add_argument(
        "pair", nargs="*", metavar="TEXT", help="a source and its translation, in place of --input"
    )
    command.add_argument(
        "--columns",
        type=_number(1, 1000),
        nargs=2,
        default=(),
        metavar="N",
        help="a table's source and target",
    )

    command = add("ban", "stop one translation of a word or phrase", system)
    command.add_argument("source")
    command.add_argument("target")

    command = add("corrections", "list what was learnt and banned, or undo it", system)
    command.add_argument("--undo", type=_range, nargs="+", metavar="N", help="such as 3 or 7-20")

    command = add("serve", "serve LibreTranslate's API and a web page", parsed, glossed, threaded)
    command.add_argument("systems", type=Path, nargs="+", metavar="system")
    command.add_argument(
        "--host", default="127.0.0.1", help="any but a loopback address needs a key"
    )
    command.add_argument("--port", type=_number(0, 65535), default=5000, help="0 for any free one")
    command.add_argument("--key-file", type=Path, help="holds the key; or set DETG_API_KEY")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    command.add_argument(
        "--allow-host", metavar="NAME", help="a further name of this server", **repeated
    )
    command.add_argument(
        "--allow-origin", metavar="URL", help="a site whose pages may call it", **repeated
    )

    command = add("demo", "train on the embedded sample and show translations")
    command.add_argument("--work-dir", type=Path, help="default: a temporary folder")

    command = add("tokenize", "split target text into lower-cased words", reads, writes)
    command.add_argument("--system", type=Path, help="cut it as this system's words are cut")
    command.add_argument("--lang", default="en", help="tr and az have a dotless i")

    add("align", "write word links in the Pharaoh format", corpus, writes, threaded, seeded)

    command = add("extract", "write a rule table and its vocabularies", corpus)
    command.add_argument("links", type=Path)
    command.add_argument("folder", type=Path, help="a new folder for them")
    command.add_argument("--grammar", choices=["edges", "dep2str", "spans"], default="edges")

    command = add("lm", "estimate an n-gram model from tokenised text", reads)
    command.add_argument("--order", type=_number(1, 6), default=4)
    command.add_argument("--arpa", type=Path, help="write the model here, as ARPA")
    command.add_argument(
        "--evaluate", type=Path, help="print the perplexity of this tokenised text"
    )

    held_out = shared()
    held_out.add_argument("system", type=Path)
    held_out.add_argument("trees", type=Path)
    held_out.add_argument("references", type=Path, nargs="+")
    command = add("tune", "tune a system's weights again, in place", held_out, threaded, seeded)
    command.add_argument(
        "--method",
        choices=["mert", "mira", "expected_bleu"],
        help="default: as the grammar's presets have it",
    )
    command.add_argument(
        "--metric",
        metavar="NAME",
        help="bleu, chrf or an extension; default: the one that the system was last tuned on",
    )
    command.add_argument("--scorers", nargs="*", help="from now on; each is NAME.pt in the folder")
    add("oracle", "show how much BLEU is lost to search, model and rules", held_out, threaded)
    add(
        "force",
        "search for each reference, and say why it was not chosen",
        held_out,
        writes,
        threaded,
    )
    return parser
