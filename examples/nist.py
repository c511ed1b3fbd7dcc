"""Turns a NIST test set from SGML into NAME.zh, NAME.en, NAME.en.1 and so on."""

import argparse
import html
import re
import sys
from pathlib import Path

from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.scripts import clean

# The files are not XML: attributes may lack quotes, and text may hold a bare & or <.
ELEMENT = re.compile(r"<(refset|doc)\b([^>]*)>|<seg\b([^>]*)>(.*?)</seg>", re.I | re.S)
ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*("[^"]*"|'[^']*'|\S+)""")
ENTITY = re.compile(r"&#?\w+;")

Segments = dict[tuple[str, str], str]  # by document and segment id


def read_versions(path: Path, encoding: str) -> list[Segments]:
    """One for each translator."""
    try:
        text = path.read_text(encoding)
    except (OSError, UnicodeError, LookupError) as error:
        sys.exit(f"{path}: {error}")
    versions: dict[str, Segments] = {}
    context: dict[str, str] = {}
    for match in ELEMENT.finditer(text):
        found = {
            k.lower(): v.strip("\"'") for k, v in ATTRIBUTE.findall(match[2] or match[3] or "")
        }
        if match[1]:
            context.update(found)
            continue
        segments = versions.setdefault(context.get("sysid") or context.get("refid", ""), {})
        key = context.get("docid", ""), found.get("id", "")
        if key in segments:
            line = text.count("\n", 0, match.start()) + 1
            sys.exit(f"{path}, line {line}: segment {key[1]} of {key[0]} comes twice")
        segments[key] = clean(ENTITY.sub(lambda entity: html.unescape(entity[0]), match[4]))
    if not versions:
        sys.exit(f"{path}: there is no <seg>")
    return list(versions.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("references", type=Path, nargs="+")
    parser.add_argument("prefix", type=Path, help="such as DATA/mt03")
    parser.add_argument("--encoding", default="utf-8", help="of the source; older sets are gb18030")
    parser.add_argument("--source-lang", default="zh")
    parser.add_argument("--target-lang", default="en")
    args = parser.parse_args()

    source = read_versions(args.source, args.encoding)[0]
    texts = {args.source_lang: source}
    for path in args.references:
        for version in read_versions(path, "utf-8"):
            for document, segment in sorted(source.keys() ^ version.keys()):
                sys.exit(f"{path}: segment {segment} of {document} is not in every version")
            texts[args.target_lang + f".{len(texts) - 1}" * (len(texts) > 1)] = version
    for suffix, segments in texts.items():
        write_lines(Path(f"{args.prefix}.{suffix}"), (segments[key] for key in source))


if __name__ == "__main__":
    main()
