"""Whether a table's row is a header, and which columns it gives for the two languages."""

from collections.abc import Sequence
from dataclasses import replace

from fairseq_detg.errors import DetgError
from fairseq_detg.text.languages import Language
from fairseq_detg.text.table.columns import Column, is_reversed
from fairseq_detg.text.table.headings import SOURCE, TARGET, Heading, common_language, read_heading

# The codes of Indonesian and Norwegian more often stand over a column of row numbers.
_NUMBER_HEADINGS = {"id", "no"}


class Header:
    def __init__(self, cells: list[str], languages: tuple[Language, Language]) -> None:
        self._cells, self._languages = cells, languages
        self._headings = [read_heading(cell, languages) for cell in cells]
        for number, cell in enumerate(cells):
            if cell.lower() in _NUMBER_HEADINGS and not self._is_ours(self._headings[number]):
                self._headings[number] = Heading()

    @property
    def is_certain(self) -> bool:
        """It has a column for each side, as no row of text would."""
        source, target = (
            {
                number
                for number, heading in enumerate(self._headings)
                if heading.side == side or _closeness(heading, self._languages[side])
            }
            for side in (SOURCE, TARGET)
        )
        return bool(source and target) and len(source | target) > 1 and not self._is_entry()

    @property
    def is_likely(self) -> bool:
        """It is certain, or names one of the two languages, or two others."""
        named = [heading for heading in self._headings if heading.language]
        is_suspect = len({heading.language for heading in named}) > 1 or any(
            map(self._is_ours, named)
        )
        return self.is_certain or (is_suspect and not self._is_entry())

    def choose(self, columns: Sequence[Column]) -> list[int]:
        """The source's column and the target's. Languages count before `source` and `target`."""
        headings = self._checked_against(columns)
        chosen = [self._column_of(side, headings, columns) for side in (SOURCE, TARGET)]
        if chosen[SOURCE] == chosen[TARGET]:
            raise DetgError(f"the header has only {self._cells[chosen[0]]!r} for both languages")
        if is_reversed([columns[number] for number in chosen], self._languages):
            source, target = (self._cells[number] for number in chosen)
            raise DetgError(f"the scripts under {source!r} and {target!r} are the other way round")
        return chosen

    def _is_ours(self, heading: Heading) -> bool:
        return any(_closeness(heading, language) for language in self._languages)

    def _is_entry(self) -> bool:
        """Whether it translates a language's name, as a glossary may: 英语, English."""
        named = [heading.language for heading in self._headings if heading.is_name]
        languages = {(h.language.code, h.language.script) for h in self._headings if h.language}
        return len(named) > 1 and len(languages) == 1 and len(set(named)) == 1

    def _checked_against(self, columns: Sequence[Column]) -> list[Heading]:
        """The headings, with what the cells below add to them or take away."""
        pairs = list(zip(self._headings, columns, strict=True))
        stated = {
            heading.side: common_language(column.cells[0])
            for heading, column in pairs
            if heading.holds_tags and column.cells
        }
        return [
            Heading()
            if heading.holds_tags or (cell.lower() in _NUMBER_HEADINGS and column.is_codes())
            else replace(heading, language=heading.language or stated.get(heading.side))
            for cell, (heading, column) in zip(self._cells, pairs, strict=True)
        ]

    def _column_of(self, side: int, headings: list[Heading], columns: Sequence[Column]) -> int:
        language = self._languages[side]
        ranks = {
            number: (not heading.has_remark, closeness, heading.side == side)
            for number, heading in enumerate(headings)
            if (closeness := _closeness(heading, language))
        }
        best = [number for number in ranks if ranks[number] == max(ranks.values())]
        best = best or self._titled(side, headings)
        if len(best) > 1:
            best = [number for number in best if columns[number].is_in(language)] or best
        if not best:
            raise DetgError(f"this looks like a header, but it has no column for {language.tag}")
        if len(best) > 1:
            titles = " and ".join(repr(self._cells[number]) for number in best)
            raise DetgError(f"{titles} could each be the column for {language.tag}")
        return best[0]

    def _titled(self, side: int, headings: list[Heading]) -> list[int]:
        """Beside "fr" and "en", a column titled "source" says where a row came from."""
        if len({heading.language.code for heading in headings if heading.language}) > 1:
            return []
        return [
            number
            for number, heading in enumerate(headings)
            if heading.side == side and not heading.language
        ]


def _closeness(heading: Heading, language: Language) -> int:
    return language.closeness(heading.language) if heading.language else 0
