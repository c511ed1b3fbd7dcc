"""The Python API: text or trees in, finished text out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path

from fairseq_detg.decoder.corrections.corrections import Corrections
from fairseq_detg.decoder.corrections.store import Correction
from fairseq_detg.decoder.postprocessor import Postprocessor
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.system_parser import open_parser, parser_advice
from fairseq_detg.decoder.tag_check import TagCheck
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.decoder.tree_reader import Segment, TreeReader
from fairseq_detg.errors import DetgError
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.parallel import batched
from fairseq_detg.parsing.line_parser import LineParser, is_too_long
from fairseq_detg.parsing.segments import TOO_LONG
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.markup_removal import one_line
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.spelling import Spelling
from fairseq_detg.text.truecasing import Truecaser


class Translator:
    """A loaded system. Every method is safe to call from several threads at once."""

    def __init__(
        self, decoder: TreeDecoder, parser: LineParser | None, spelling: Spelling, check_tags: bool
    ) -> None:
        self.folder, self.decoder = decoder.folder.path, decoder
        self._parser, self._check_tags = parser, check_tags
        self._spelling = spelling
        self.postprocessor = Postprocessor(decoder.folder, decoder.system)
        self._truecaser = Truecaser(decoder.vocabularies.words)

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        *,
        parser: str | None = None,
        glossary: str | PathLike[str] | Mapping[str, str] | None = None,
        check_tags: bool = True,
        networks: Mapping[str, Network] | None = None,
    ) -> "Translator":
        """`parser` replaces the one that the system remembers, and `networks` its scorers."""
        folder = SystemFolder.open(Path(path)).with_networks(networks or {})
        system = folder.system
        if glossary is None or isinstance(glossary, Mapping):
            terms = Glossary(glossary)
        else:
            terms = Glossary.read(Path(glossary), (system.source_lang, system.target_lang))
        decoder = TreeDecoder(folder, terms, is_corrected=True)
        spelling = Spelling(decoder.vocabularies.words, system.source_lang, system.target_lang)
        terms.add_spellings(spelling.variants)
        return cls(decoder, open_parser(folder, parser, spelling), spelling, check_tags)

    def translate(self, lines: Iterable[Segment], threads: int = 1) -> list[str]:
        """One translation for each line of text or tree."""
        return list(self.stream(lines, threads))

    def stream(self, lines: Iterable[Segment], threads: int = 1) -> Iterator[str]:
        """Yields the translations, and reads only a few hundred lines ahead."""
        return (self.finish(best) for (best,) in self.nbest(lines, 1, threads))

    def nbest(
        self, lines: Iterable[Segment], count: int, threads: int = 1, trace: bool = False
    ) -> Iterator[list[Translation]]:
        """Up to `count` distinct translations of each line, best first."""
        return self.decoder.translate(self.reader().trees(lines), count, threads, BATCH_SIZE, trace)

    def finish(self, translation: Translation) -> str:
        return self.postprocessor(translation)

    def learn(self, pairs: Iterable[tuple[str, str]], name: str | Path = "the input") -> list[int]:
        """Stores corrected pairs, all or none. Returns a number for each, by which to undo it."""
        reader = self.reader(name)
        lessons = []
        for batch in batched(pairs, BATCH_SIZE):
            sentences = self.decoder.prepare(list(reader.trees([source for source, _ in batch])))
            found = self.decoder.search_batch(sentences)
            for (source, target), sentence, (own,) in zip(batch, sentences, found, strict=True):
                if not sentence.given:
                    raise DetgError(f"{source!r} has nothing to translate")
                sides = one_line(source), _as_correction(target)
                lessons.append(self._corrections.pair(sentence, *sides, own))
        return list(self._corrections.store.add(lessons))

    def ban(self, source: str, target: str) -> int:
        """Stops one translation of a word or phrase. Returns a number by which to undo that."""
        source, target = clean(_as_correction(source)), clean(_as_correction(target))
        if not self.decoder.encoder.target_text.tokenizer(target):
            raise DetgError(f"{target!r} has no words")
        lesson = self._corrections.ban(source, target, self._spelling.variants(source))
        return self._corrections.store.add([lesson])[0]

    def corrections(self) -> list[Correction]:
        """Pairs and bans, the oldest first."""
        return self._corrections.store.list()

    def undo(self, *numbers: int) -> None:
        self._corrections.store.remove((number, number) for number in numbers)

    def has_corrections(self) -> bool:
        return self._corrections.store.path.exists()

    def remembers(self, lines: Sequence[str]) -> list[bool]:
        """For each line, whether a correction gives its whole translation."""
        sentences = map(self.decoder.encode, self.reader().trees(lines))
        return [self._corrections.recall(sentence) is not None for sentence in sentences]

    @property
    def _corrections(self) -> Corrections:
        assert self.decoder.corrections, "`load` has asked for them"
        return self.decoder.corrections

    def reader(self, name: str | Path = "the input", skipped: int = 0) -> TreeReader:
        check = TagCheck(self.decoder.vocabularies) if self._check_tags else None
        foreign, advice = self.decoder.encoder.foreign_scripts, parser_advice(self.decoder.folder)
        return TreeReader(self._parser, foreign, self._truecaser, advice, check, name, skipped)


def _as_correction(text: str) -> str:
    if not clean(line := one_line(text)):
        raise DetgError("a correction needs text on both sides")
    if is_too_long(line):
        raise DetgError(TOO_LONG)
    return line
