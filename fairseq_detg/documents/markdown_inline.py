"""The text of one Markdown block: its tokens to a paragraph, and a translated one to Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from fairseq_detg.documents import html_tokens
from fairseq_detg.documents.html import tag_inline, with_attributes_translated
from fairseq_detg.documents.inline import Inline, Paragraph, text, unwrapped, well_formed
from fairseq_detg.documents.job import Job

Rule = Callable[[StateInline, bool], bool]

_EMPHASES = ("em", "strong", "s")
_EMPHASIS = "emphasis "  # in a name, before the stars that the source has
_SPECIAL = re.compile(r"[\\`*_\[\]<>&~$]")
# What would start another kind of block, at the start of a line.
_BLOCK_START = re.compile(
    r"(?m)^ *([0-9]{1,9}(?=[.)](?:\s|$))"
    r"|(?=(?:[-+*]|#{1,6})(?:\s|$)|>|[-=*_|:][-=*_|: ]*$|:::|!!!|\?\?\?|~~~|\[[^]\n]*\]:))"
)
_HEADING_END = re.compile(r"(?<=\s)(?=#+$)")
_TITLE = re.compile(r"""\s("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')\s*\)$""")
_ESCAPE = re.compile(r"\\[!-/:-@\[-`{-~]")
_ALERT = re.compile(r"\[![A-Za-z]+\]")


def _recording(rule: Rule) -> Rule:
    """Keeps in the last token how a rule's match was written, and where its label ends."""

    def record(state: StateInline, silent: bool) -> bool:
        start, has_matched = state.pos, rule(state, silent)
        if has_matched and not silent and state.tokens and not state.pending:
            state.tokens[-1].meta["raw"] = raw = state.src[start : state.pos]
            if raw.startswith(("[", "![")):
                bracket = start + raw.index("[")
                state.tokens[-1].meta["label"] = (
                    state.md.helpers.parseLinkLabel(state, bracket) - start
                )
        return has_matched

    return record


def _directive(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Passes over what site generators read: a line of `:::`, and front matter in TOML."""

    def content(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]

    last = line if content(line).startswith(":::") else None
    if line == 0 and content(0).rstrip() == "+++":
        last = next((k for k in range(1, end) if content(k).rstrip() == "+++"), None)
    if last is not None and not silent:
        state.line = last + 1
    return last is not None


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")
    parser.use(front_matter_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False).use(admon_plugin)
    parser.block.ruler.before("fence", "directive", _directive, {"alt": ["paragraph"]})
    for name in ("link", "image", "autolink", "backticks"):
        parser.inline.ruler.at(name, _recording(getattr(rules_inline, name.removesuffix("s"))))
    return parser


PARSER = _parser()


def translate_inlines(
    blocks: Sequence[Token], environment: dict[str, Any], job: Job
) -> list[str | None]:
    """The new Markdown of each `inline` token, or None if it stays as it is."""
    children = [child for block in blocks for child in block.children or ()]
    _translate_tags(blocks, job)
    _translate_labels(
        [child for child in children if "label" in child.meta and "raw" in child.meta], job
    )
    paragraphs = [well_formed(list(_inlines(block))) for block in blocks]
    results: list[str | None] = []
    for block, new in zip(blocks, job.translate(paragraphs), strict=True):
        is_changed = new.found or any(
            child.meta.get("is_changed") for child in block.children or ()
        )
        results.append(_written(new.inlines, block, environment) if is_changed else None)
    return results


def _translate_tags(blocks: Sequence[Token], job: Job) -> None:
    """Gives each token of inline HTML its scope, with `alt` and `title` translated."""
    tags, tokens = [], []
    for block in blocks:
        scope = html_tokens.Scope()
        for child in block.children or ():
            is_tag = child.type == "html_inline"
            token = scope(
                html_tokens.tokenize(child.content)[0] if is_tag else html_tokens.Token("text")
            )
            child.meta["is_fixed"] = token.is_fixed
            if is_tag:
                tags.append(child)
                tokens.append(replace(token, raw=child.content))
    for child, token in zip(tags, with_attributes_translated(tokens, job), strict=True):
        child.meta.update(tag=token, is_changed=token.raw != child.content)


def _translate_labels(links: list[Token], job: Job) -> None:
    """Splits each link and image into its label and its tail, and translates titles and `alt`."""
    for link in links:
        raw, end = link.meta["raw"], link.meta["label"]
        label, tail = raw[raw.index("[") + 1 : end], raw[end:]
        # A label that is also the name of its reference must be given as that, once it changes.
        link.meta.update(alt=label, tail=f"][{label}]" if tail in ("]", "][]") else tail)
    free = [link for link in links if not link.meta["is_fixed"]]
    images = [link for link in free if link.type == "image"]
    titled = [(link, title) for link in free if (title := _TITLE.search(link.meta["tail"]))]
    old = [image.meta["alt"] for image in images] + [title[1][1:-1] for _, title in titled]
    old = [unwrapped(unescapeAll(each)) for each in old]
    new = iter(zip(old, job.translate_texts(old), strict=True))
    for image, (before, after) in zip(images, new, strict=False):
        if before != after:
            image.meta.update(alt=_escaped(after), is_changed=True)
    for (link, title), (before, after) in zip(titled, new, strict=True):
        if before != after:
            quote, tail = title[1][0], link.meta["tail"]
            quoted = quote + re.sub(rf"[\\&{quote}]", r"\\\g<0>", after) + quote
            link.meta.update(
                tail=tail[: title.start(1)] + quoted + tail[title.end(1) :], is_changed=True
            )


def _inlines(block: Token) -> Iterator[Inline]:
    """Code in HTML tags, and a link that shows its own address, become one literal."""
    run: list[Inline] = []
    is_address = False
    children = block.children or []
    hard_break = "\\\n" if "\\\n" in block.content else "  \n"
    for index, child in enumerate(children):
        is_address |= child.markup == "autolink"
        if is_address and child.type == "link_close":
            is_address = False
            inline = Inline("literal", child.meta["raw"])
        elif is_address:
            continue
        else:
            inline = _inline(child, hard_break)
        if child.type == "softbreak":
            before, after = (
                children[k].content if 0 <= k < len(children) else ""
                for k in (index - 1, index + 1)
            )
            is_idle = " " not in unwrapped(f"{before[-1:]}\n{after[:1]}")
            inline = (
                Inline("break", "\n") if _ALERT.fullmatch(before) else text("" if is_idle else " ")
            )
        elif index == 0 and _ALERT.fullmatch(child.content):
            inline = Inline("point", child.content)
        if child.meta["is_fixed"]:
            is_spelt = child.type == "text_special" or inline.name.startswith(_EMPHASIS)
            run.append(replace(inline, value=child.markup) if is_spelt else inline)
            continue
        yield from _as_literal(run)
        yield inline
    yield from _as_literal(run)


def _as_literal(run: list[Inline]) -> Iterator[Inline]:
    if run:
        yield Inline("literal", "".join(each.value for each in run))
        run.clear()


def _inline(token: Token, hard_break: str) -> Inline:
    name, _, half = token.type.rpartition("_")
    if token.type in ("text", "text_special", "softbreak"):
        return text(token.content)
    if name in _EMPHASES:
        tag = f"<{name}>" if half == "open" else f"</{name}>"
        return Inline("open" if half == "open" else "close", tag, _EMPHASIS + token.markup)
    if name == "link":
        return (
            Inline("open", "[", "[") if half == "open" else Inline("close", token.meta["tail"], "[")
        )
    if token.type == "html_inline":
        return tag_inline(token.meta["tag"])
    if token.type == "image":
        return Inline("point", f"![{token.meta['alt']}{token.meta['tail']}")
    if token.type == "footnote_ref":
        return Inline("point", f"[^{token.meta['label']}]")
    if token.type == "hardbreak":
        return Inline("break", hard_break)
    return Inline("literal", token.meta.get("raw") or token.markup + token.content + token.markup)


def _written(new: Paragraph, block: Token, environment: dict[str, Any]) -> str:
    """The plainest way to write it that is read back with the same markup."""
    plain = {c for child in block.children or () if child.type == "text" for c in child.content}
    shown = "".join(each.value for each in new if each.kind == "text")
    # An entity or an escape that arose by chance would change the text, but not the markup.
    plain -= {"&"} if unescapeAll(shown.replace("\\", "")) != shown.replace("\\", "") else set()
    plain -= {"\\"} if _ESCAPE.search(shown) else set()
    for unescaped in (plain, set()):
        attempt = _joined(new, unescaped, False)
        found = PARSER.parseInline(attempt, {**environment})[0]
        if _structure(found) == _structure(block):
            return attempt
    return _joined(new, set(), True)


def _joined(paragraph: Paragraph, unescaped: set[str], uses_tags: bool) -> str:
    """Emphasis can always be written with tags, but with stars only beside some characters."""
    parts: list[str] = []
    label = 0
    for each in paragraph:
        if each.kind != "text" and each.value[:1] == "[" and parts and parts[-1].endswith("!"):
            parts[-1] = parts[-1][:-1] + "\\!"  # or else the link would be a picture
        if each.kind == "text":
            parts.append(_escaped(each.value, unescaped))
        elif each.name.startswith(_EMPHASIS) and not uses_tags:
            parts.append(each.name.removeprefix(_EMPHASIS))
        elif each.name == "[" and each.value == f"][{''.join(parts[label:])}]":
            parts.append("][]")  # the label still names its reference
        else:
            parts.append(each.value)
        label = len(parts) if each.name == "[" else label
    whole = _BLOCK_START.sub(r"\1\\", "".join(parts).strip(" "))
    return _HEADING_END.sub(r"\\", whole)


def _escaped(value: str, unescaped: set[str] | None = None) -> str:
    return _SPECIAL.sub(lambda c: c[0] if c[0] in (unescaped or ()) else f"\\{c[0]}", value)


def _structure(block: Token) -> list[str]:
    ignored = ("text", "text_special", "softbreak")
    return sorted(child.type for child in block.children or () if child.type not in ignored)
