"""The Python API: text or trees in, finished text out."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path

from fairseq_detg.decoder.postprocessor import Postprocessor
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.system_parser import open_parser, parser_advice
from fairseq_detg.decoder.tag_check import TagCheck
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.decoder.tree_reader import Segment, TreeReader
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.parsing.line_parser import LineParser
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.spelling import Spelling
from fairseq_detg.text.truecasing import Truecaser


class Translator:
    """A loaded system. Every method is safe to call from several threads at once."""

    def __init__(self, decoder: TreeDecoder, parser: LineParser | None, check_tags: bool) -> None:
        self.folder, self.decoder = decoder.folder.path, decoder
        self._parser, self._check_tags = parser, check_tags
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
        decoder = TreeDecoder(folder, terms)
        spelling = Spelling(decoder.vocabularies.words, system.source_lang, system.target_lang)
        terms.add_spellings(spelling.variants)
        return cls(decoder, open_parser(folder, parser, spelling), check_tags)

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

    def reader(self, name: str | Path = "the input", skipped: int = 0) -> TreeReader:
        check = TagCheck(self.decoder.vocabularies) if self._check_tags else None
        foreign, advice = self.decoder.encoder.foreign_scripts, parser_advice(self.decoder.folder)
        return TreeReader(self._parser, foreign, self._truecaser, advice, check, name, skipped)
