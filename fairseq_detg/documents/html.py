"""HTML. It is never parsed into a tree, so that its markup keeps every byte."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from fairseq_detg.documents.html_tokens import Scope, Token, tokenize
from fairseq_detg.documents.inline import Inline, Kind, text, unwrapped
from fairseq_detg.documents.job import Job

_ATTRIBUTE = re.compile(r"""([^\s"'>/=]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]+))?""")
# One no-break space is a space. Alone, or beside other spaces, it is there for the layout.
_SPACER = re.compile(r"((?<=[ \n])\xa0+|\xa0+(?=[ \r\n])|\xa0{2,}|\A\xa0\Z)")
_TEXT_ATTRIBUTES = ("alt", "title")
_SPACES = " \t\n\r\f"
_OTHER_CHARSET = re.compile(r"""<meta[^<>]*charset\s*=\s*["']?(?!["']|utf-?8)""", re.IGNORECASE)


def with_attributes_translated(tokens: Sequence[Token], job: Job) -> list[Token]:
    places = [
        (index, match)
        for index, token in enumerate(tokens)
        if not token.is_fixed and any(token.attributes.get(name) for name in _TEXT_ATTRIBUTES)
        for match in reversed(list(_ATTRIBUTE.finditer(token.raw, 1 + len(token.name))))
        if match[1].lower() in _TEXT_ATTRIBUTES and match[2]
    ]
    quotes = [match[2][0] if match[2][0] in "\"'" else "" for _, match in places]
    values = [
        unwrapped(html.unescape(m[2].strip(q))) for (_, m), q in zip(places, quotes, strict=True)
    ]
    changed = list(tokens)
    rows = zip(places, quotes, values, job.translate_texts(values), strict=True)
    for (index, match), quote, old, new in rows:
        if new != old:
            quote, raw = quote or '"', changed[index].raw
            value = html.escape(new, quote=False).replace(quote, html.escape(quote))
            raw = raw[: match.start(2)] + quote + value + quote + raw[match.end(2) :]
            changed[index] = replace(changed[index], raw=raw)
    return changed


def tag_inline(token: Token) -> Inline:
    kind: Kind = "anchor" if token.kind == "other" or token.name == "wbr" else "point"
    if token.kind != "other" and not token.is_void:
        kind = "open" if token.kind == "start" else "close"
    return Inline(kind, token.raw, token.name)


def _blocks(tokens: Sequence[Token]) -> Iterator[tuple[bool, list[Token]]]:
    """Runs of tokens, and whether each is a paragraph."""
    runs = groupby(tokens, lambda token: token.is_in_sentence)
    return ((is_paragraph, list(run)) for is_paragraph, run in runs)


def _inlines(tokens: list[Token]) -> Iterator[Inline]:
    for is_fixed, group in groupby(tokens, lambda token: token.is_fixed):
        run = list(group)
        if is_fixed:
            is_word = run[0].name not in ("rt", "rp") and len(run) > 1
            yield Inline("literal" if is_word else "anchor", "".join(token.raw for token in run))
            continue
        for token in run:
            if token.kind == "text":
                yield from _texts(token.raw, token is tokens[0], token is tokens[-1])
            else:
                yield tag_inline(token)


def _texts(raw: str, is_first: bool, is_last: bool) -> Iterator[Inline]:
    """The ends of a paragraph count as spaces."""
    parts = _SPACER.split(" " * is_first + html.unescape(raw) + " " * is_last)
    parts[0] = parts[0].removeprefix(" " * is_first)
    parts[-1] = parts[-1].removesuffix(" " * is_last)
    for number, part in enumerate(parts):
        yield Inline("point", "&nbsp;" * len(part)) if number % 2 else text(unwrapped(part))


def translate_fragments(sources: Sequence[str], job: Job) -> list[str]:
    """Each is translated by itself, but all in one batch."""
    scoped = [list(map(Scope(), tokenize(source))) for source in sources]
    tokens = iter(with_attributes_translated([token for own in scoped for token in own], job))
    blocks = [list(_blocks([next(tokens) for _ in own])) for own in scoped]
    paragraphs = [list(_inlines(run)) for own in blocks for is_text, run in own if is_text]
    translated = iter(job.translate(paragraphs))

    def written(is_text: bool, run: list[Token]) -> str:
        raw = "".join(token.raw for token in run)
        if not is_text or not (result := next(translated)).found:
            return raw
        new = "".join(
            html.escape(each.value, quote=False) if each.kind == "text" else each.value
            for each in result.inlines
        )
        start, end = len(raw) - len(raw.lstrip(_SPACES)), len(raw.rstrip(_SPACES))
        return raw[:start] + new.strip(_SPACES) + raw[end:]

    return ["".join(written(*block) for block in own) for own in blocks]


def translate_html(data: bytes, job: Job) -> bytes:
    mark, source = job.decode(data)
    (translated,) = translate_fragments([source], job)
    # ASCII is right under whatever charset the page declares.
    is_other = source.isascii() and not mark and _OTHER_CHARSET.search(source)
    return (mark + translated).encode("ascii" if is_other else "utf-8", "xmlcharrefreplace")
