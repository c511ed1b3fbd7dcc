"""A translation's words to finished text, spaced and capitalised."""

from collections.abc import Iterator

from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.storage import Folder
from fairseq_detg.text.casing import NO_CASING, PLACEHOLDER, Casing
from fairseq_detg.text.tokenizer import Detokenizer


class Postprocessor:
    def __init__(self, folder: Folder, system: System) -> None:
        self._casing = Casing.load(folder) if system.cased else NO_CASING
        self._detokenize = Detokenizer(system.target_lang)

    def __call__(self, translation: Translation) -> str:
        words, kept = [], []
        for text, reason in _units(translation):
            # Unknown punctuation and Chinese words are spaced as the rules have it.
            is_fixed = reason and (reason != "unknown" or text.lower() != text.upper())
            if is_fixed or PLACEHOLDER in text:
                kept.append((text, reason != "verbatim"))
                text = PLACEHOLDER
            words.append(text)
        return self._casing.restore(self._detokenize(words), kept)


def _units(translation: Translation) -> Iterator[tuple[str, str]]:
    """Each word, or each constraint with its reason."""
    done = 0
    for kept in translation.kept:
        yield from ((word, "") for word in translation.words[done : kept.start])
        yield kept.text, kept.reason
        done = kept.end
    yield from ((word, "") for word in translation.words[done:])
