"""SubRip and WebVTT. Only the lines of cues change, since libraries for them rewrite the rest."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import regex
from icu4py.breakers import LineBreaker

from fairseq_detg.documents.inline import Inline, Paragraph, text, unwrapped
from fairseq_detg.documents.job import Job
from fairseq_detg.documents.prose import LINE_BREAK
from fairseq_detg.errors import FileError

_TIMING = re.compile(r"\s*[0-9:.,]+\s*-->\s*[0-9:.,]+")
_MARKUP = re.compile(r"(</?[A-Za-z][^<>]*>|<[0-9:.]+>|\{\\[^{}]*\})")
_TAG_NAME = re.compile(r"<(/?)([A-Za-z]+)")
_NEW_SPEAKER = re.compile(
    rf"(?:{_MARKUP.pattern}|\s)*(?:[-–—－]|<v[ .]|[A-Z][A-Z .]+:|>>|&gt;&gt;)"
)
# SubRip has no escapes, so text that would pass for markup gets signs that look alike.
_LOOKALIKES = str.maketrans("<>{}", "‹›｛｝")
_SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}♪\])）】][\p{Pe}\p{Pf}\"']*\s*")


def translate_srt(data: bytes, job: Job) -> bytes:
    return _translate(data, job, is_vtt=False)


def translate_vtt(data: bytes, job: Job) -> bytes:
    return _translate(data, job, is_vtt=True)


def _translate(data: bytes, job: Job, is_vtt: bool) -> bytes:
    mark, source = job.decode(data)
    parts = LINE_BREAK.split(source)
    lines, endings = parts[::2], [*parts[1::2], ""]
    if source.strip() and not source.startswith("WEBVTT") and not any(map(_TIMING.match, lines)):
        raise FileError(
            job.name, None, "there is no cue: expected a line such as 00:01.000 --> 00:02.000"
        )
    groups = list(_groups(lines, ends_at_blank=is_vtt))
    paragraphs = [_inlines("\n".join(lines[k] for k in group), is_vtt) for group in groups]
    for group, new in zip(groups, job.translate(paragraphs, is_prose=True), strict=True):
        if new.found:
            wrapped = endings[group[0]].join(_wrapped(new.inlines, len(group), is_vtt))
            for k in group[:-1]:
                lines[k] = endings[k] = ""
            lines[group[-1]] = wrapped
    return (mark + "".join(line + end for line, end in zip(lines, endings, strict=True))).encode()


def _groups(lines: list[str], ends_at_blank: bool) -> Iterator[list[int]]:
    """The lines of each cue, in runs over which a sentence goes on."""
    group: list[int] = []
    is_in_cue = False
    for index, (line, following) in enumerate(pairwise([*lines, ""])):
        signs = line.strip().isdecimal(), not lines[index - 1].strip(), _TIMING.match(following)
        is_number = sum(map(bool, signs)) > 1
        is_text = is_in_cue and bool(line.strip()) and not is_number and not _TIMING.match(line)
        has_ended = group and _SENTENCE_END.match(_MARKUP.sub("", lines[group[-1]]))
        if group and (not is_text or has_ended or _NEW_SPEAKER.match(line)):
            yield group
            group = []
        group += [index] * is_text
        is_in_cue = bool(_TIMING.match(line)) or (is_in_cue and bool(line or not ends_at_blank))
    if group:
        yield group


def _inlines(source: str, is_vtt: bool) -> Paragraph:
    inlines = []
    for index, part in enumerate(_MARKUP.split(unwrapped(source))):
        if index % 2 == 0:
            inlines.append(text(html.unescape(part) if is_vtt else part))
        elif tag := _TAG_NAME.match(part):
            inlines.append(Inline("close" if tag[1] else "open", part, tag[2].lower()))
        else:
            inlines.append(Inline("point", part))
    return inlines


def _wrapped(paragraph: Paragraph, count: int, is_vtt: bool) -> list[str]:
    """On `count` lines of about one length, or on fewer if there are too few words."""
    plain = "".join(each.value for each in paragraph if each.kind == "text")
    places, done = [], 0
    for word in list(LineBreaker(plain, "und"))[:-1]:
        places.append(done := done + len(word))
    wanted = (len(plain) * k / count for k in range(1, count) if places)
    cuts = {_nearest(places, at) for at in wanted}
    lines, done = [""], 0
    for each in paragraph:
        pieces = [each.value]
        if each.kind == "text":
            pieces = list(each.value if is_vtt else _MARKUP.sub(_as_text, each.value))
        for piece in pieces:
            if done in cuts and each.kind != "close":
                cuts.remove(done)
                lines.append("")
            is_text = each.kind == "text"
            lines[-1] += html.escape(piece, quote=False) if is_text and is_vtt else piece
            done += is_text
    return [line.strip().replace("-->", "→") for line in lines if line.strip()]


def _nearest(places: list[int], at: float) -> int:
    after = bisect_left(places, at)
    return min(places[max(0, after - 1) : after + 1], key=lambda place: abs(place - at))


def _as_text(markup: re.Match[str]) -> str:
    return markup[0].translate(_LOOKALIKES)
