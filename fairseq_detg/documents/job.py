"""Translates the paragraphs of one document, sentence by sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import regex

from fairseq_detg.decoder.review import Summary, describe_doubts
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.documents.groups import ungrouped
from fairseq_detg.documents.inline import Inline, Paragraph, as_string, text
from fairseq_detg.documents.sentences import Marker
from fairseq_detg.text.languages import Language
from fairseq_detg.text.lines import decode_text
from fairseq_detg.text.scripts import UNSPACED, WIDE_PUNCTUATION
from fairseq_detg.translator import Translator

_TAG = r"</?x\d+x\d+/?>"
_TAGS = f"(?:{_TAG})*+"
_TOUCHING = f"[{UNSPACED}{WIDE_PUNCTUATION}]"
_ENDS_UNSPACED = regex.compile(rf"(?r)(?![\p{{Thai}}\p{{Lao}}]){_TOUCHING}[”’]?{_TAGS}")
_ENDS_WITH_BREAK = re.compile(r"<x\d+x\d+/>$")

# Thai and Lao end a sentence with no mark.
_ENDS_SENTENCE = regex.compile(
    rf"(?r)[\p{{Term}}…\p{{Thai}}\p{{Lao}}](?:[\p{{Pe}}\p{{Pf}}\"'\s]|{_TAG})*"
)
_FULL_STOP = regex.compile(rf"(?r)[.。।](?=(?:\s|{_TAG})*\Z)")


@dataclass(frozen=True)
class Translated:
    inlines: list[Inline]
    found: list[Translation]  # of its sentences. Without any, it has nothing to translate.

    def note(self) -> str:
        """For a reviewer: the least confidence among the sentences, and their doubts."""
        values = [each.confidence for each in self.found if each.confidence is not None]
        parts = [f"confidence {min(values):.2f}"] if values else []
        parts += describe_doubts(doubt for each in self.found for doubt in each.doubts)
        return "; ".join(parts) or "machine translation"


class Job:
    """A format collects its paragraphs, has them translated here, and writes them back."""

    def __init__(self, translator: Translator, name: str | Path, threads: int = 1) -> None:
        self.name, self._translator, self._threads = name, translator, threads
        system = translator.decoder.system
        self.source, self.target = Language.of(system.source_lang), Language.of(system.target_lang)
        self.summary = Summary(system.calibration, "sentence")

    def decode(self, data: bytes) -> tuple[str, str]:
        """The byte order mark, if there is one, and the text."""
        whole = decode_text(data, self.name)
        return ("\ufeff", whole[1:]) if whole.startswith("\ufeff") else ("", whole)

    def translate(
        self, paragraphs: Sequence[Paragraph], trace: bool = False, is_prose: bool = False
    ) -> list[Translated]:
        """Only a trace has doubts. Only prose may gain a full stop that its source lacks."""
        markers = list(map(Marker, paragraphs))
        sentences = self.split(markers)
        lists = self._translator.nbest(chain.from_iterable(sentences), 1, self._threads, trace)
        results = []
        for marker, own in zip(markers, sentences, strict=True):
            found = [best for (best,) in islice(lists, len(own))]
            whole = "".join(self.spaced(list(map(self._translator.finish, found)), marker))
            if found and not is_prose and _has_added_stop(own[-1], found[-1]):
                whole = _FULL_STOP.sub("", whole, 1)
            found = [each for each in found if each.given]
            for each in found:
                self.summary.add(each)
            inlines = marker.read(whole) if found else list(ungrouped(marker.inlines))
            results.append(Translated(inlines, found))
        return results

    def translate_texts(self, texts: Sequence[str], is_prose: bool = False) -> list[str]:
        translated = self.translate([[text(each)] for each in texts], is_prose=is_prose)
        return [as_string(each.inlines) for each in translated]

    def is_one_sentence(self, line: str) -> bool:
        return line.splitlines() == Marker([text(line)]).sentences(self.source) == [line]

    def split(self, markers: Sequence[Marker]) -> list[list[str]]:
        """A paragraph that has been corrected as a whole stays whole."""
        sentences = [marker.sentences(self.source) for marker in markers]
        if self._translator.has_corrections():
            wholes = {k: line for k, marker in enumerate(markers) if (line := marker.whole())}
            wholes = {k: line for k, line in wholes.items() if [line] != sentences[k]}
            for k, is_known in zip(
                wholes, self._translator.remembers([*wholes.values()]), strict=True
            ):
                sentences[k] = [wholes[k]] if is_known else sentences[k]
        return sentences

    @staticmethod
    def spaced(sentences: list[str], marker: Marker) -> list[str]:
        """With the target's own spaces between them, which the source may lack or have."""
        for k, sentence in enumerate(sentences[:-1]):
            bare = sentence.rstrip(" ")
            ends_line = (last := _ENDS_WITH_BREAK.search(bare)) and marker.is_break(last[0])
            if not ends_line and not bare[-1:].isspace():
                has_own = _ENDS_UNSPACED.match(bare) or sentences[k + 1][:1].isspace()
                sentences[k] = bare if has_own else sentence if sentence != bare else f"{bare} "
        return sentences


def _has_added_stop(source: str, found: Translation) -> bool:
    """A system learns from sentences, so it tends to end a heading or a label like one."""
    ends_with_stop = bool(found.words and _FULL_STOP.fullmatch(found.words[-1]))
    return ends_with_stop and not found.correction and not _ENDS_SENTENCE.match(source)
