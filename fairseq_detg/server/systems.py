"""Finds the system that a request asks for."""

from collections.abc import Sequence

from babel import Locale

from fairseq_detg.errors import DetgError
from fairseq_detg.parsing.unsupervised.words import split_words
from fairseq_detg.server.refusal import Refusal
from fairseq_detg.text.languages import Language
from fairseq_detg.translator import Translator

_ALIASES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's own codes
_SAMPLE_CHARACTERS = 500


def codes_of(translator: Translator) -> tuple[str, str]:
    system = translator.decoder.system
    return system.source_lang, system.target_lang


class Systems:
    def __init__(self, translators: Sequence[Translator]) -> None:
        self._by_codes: dict[tuple[str, str], Translator] = {}
        for translator in translators:
            earlier = self._by_codes.setdefault(codes_of(translator), translator)
            if earlier is not translator:
                pair = " to ".join(codes_of(translator))
                raise DetgError(f"{earlier.folder} and {translator.folder} both translate {pair}")

    def languages(self) -> list[dict[str, object]]:
        names = Locale("en").languages
        codes = dict.fromkeys(code for pair in self._by_codes for code in pair)
        return [
            {
                "code": code,
                "name": names.get(code.replace("-", "_"))
                or names.get(Language.of(code).code, code),
                "targets": [target for source, target in self._by_codes if source == code],
            }
            for code in codes
        ]

    def find(self, source: str, target: str, text: str | None = None) -> Translator:
        """With the source "auto", the system that knows the most of `text`, or the only one."""
        if (source, target) in self._by_codes:
            return self._by_codes[source, target]
        wanted = [Language.of(_ALIASES.get(code, code)) for code in (source, target)]
        ranks, sources = {}, set()
        for codes, translator in self._by_codes.items():
            sides = [a.closeness(Language.of(b)) for a, b in zip(wanted, codes, strict=True)]
            if sides[1] and (sides[0] or source == "auto"):
                known = familiarity(translator, text) if source == "auto" and text else 0
                ranks[translator] = known, *sides
                sources.add(codes[0])
        if not ranks:
            served = ", ".join(" to ".join(codes) for codes in self._by_codes)
            raise Refusal(400, f"{source[:20]} to {target[:20]} is not supported, only {served}")
        if source == "auto" and text is None and len(sources) > 1:
            raise Refusal(400, f"Invalid request: name the source, {' or '.join(sorted(sources))}")
        return max(ranks, key=ranks.__getitem__)

    def detect(self, text: str) -> list[dict[str, object]]:
        """Among the systems' source languages, the likeliest first."""
        shares = {codes[0]: familiarity(each, text) for codes, each in self._by_codes.items()}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        return [{"language": code, "confidence": round(100 * shares[code])} for code in ranked]


def familiarity(translator: Translator, text: str) -> float:
    """The share of the text's words that the system knows."""
    words = [word for word in split_words(text[:_SAMPLE_CHARACTERS]) if word.isalpha()]
    known = translator.decoder.vocabularies.words
    return sum(known.nearest_id(word) >= 0 for word in words) / max(1, len(words))
