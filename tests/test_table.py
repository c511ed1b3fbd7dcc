import csv
import io
import random

import pytest
from support import SAVED_AS

from fairseq_detg.corpus.table import read_pairs
from fairseq_detg.errors import FileError

PAIRS = [("你好。", '"Hello," he said.'), ("三", "3"), ("谁？", '"Who?"'), ("一，二", "One, two")]
CREDIT = "CC-BY 2.0 (France) Attribution: tatoeba.org #1 (a) & #2 (b)"


def read(tmp_path, text, codes=("zh", "en"), **options):
    (tmp_path / "t.tsv").write_bytes(text.encode())
    return [(row.source, row.target) for row in read_pairs(tmp_path / "t.tsv", codes, **options)]


def plain(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def spreadsheet(rows, quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, "excel-tab", quoting=quoting).writerows(rows)
    return text.getvalue()


LAYOUTS = {
    "source first": PAIRS,
    "target first": [pair[::-1] for pair in PAIRS],
    "credited": [(target, source, CREDIT) for source, target in PAIRS],
    "numbered": [("12", source, "345", target) for source, target in PAIRS],
    "header": [("English", "note", "中文"), *((t, "a note", s) for s, t in PAIRS)],
    "empty columns": [("", source, target, "") for source, target in PAIRS],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("write", [plain, spreadsheet, lambda r: spreadsheet(r, csv.QUOTE_ALL)])
def test_layouts(tmp_path, layout, write):
    assert read(tmp_path, write(LAYOUTS[layout])) == PAIRS


@pytest.mark.parametrize("form", SAVED_AS)
def test_as_editors_save_it(tmp_path, form):
    assert read(tmp_path, SAVED_AS[form](plain(PAIRS))) == PAIRS


def test_any_cells_survive_a_spreadsheet(tmp_path):
    generator = random.Random(1)
    for _ in range(200):
        cells = ["".join(generator.choices('a",\n', k=4)).strip() + "b" for _ in range(6)]
        rows = list(zip(cells[::2], cells[1::2], strict=True))
        expected = [tuple(" ".join(cell.split()) for cell in row) for row in rows]
        assert read(tmp_path, spreadsheet(rows), ("de", "en")) == expected


def test_quotation_marks_that_no_spreadsheet_would_add_stay(tmp_path):
    for rows in ([("一", '"One."'), ("二", "Two")], [("一", '"One'), ("二", 'two."')]):
        assert read(tmp_path, plain(rows)) == rows


def test_languages_in_one_script(tmp_path):
    codes = ("de", "en")
    assert read(tmp_path, "Ja\tYes\n", codes) == [("Ja", "Yes")]
    assert read(tmp_path, f"Yes\tJa\t{CREDIT}\n", codes) == [("Ja", "Yes")]
    assert read(tmp_path, "Englisch\tde\nYes\tJa\n", codes) == [("Ja", "Yes")]
    assert read(tmp_path, "Yes\tx\tJa\n", codes, columns=[3, 1]) == [("Ja", "Yes")]
    assert read(tmp_path, "Да\tYes\n", ("en", "ru")) == [("Yes", "Да")]


def test_blank_and_half_rows_keep_their_places(tmp_path):
    assert read(tmp_path, "一\tone\n\n二\n\tthree\n") == [
        *(("一", "one"), ("", ""), ("二", ""), ("", "three"))
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n一,one\n", "line 2: expected columns with tabs"),
        ("一\tone\n二\t\ttwo\n三\tthree\n", "line 2: expected 2 columns, found 3"),
        ("一\tone\teins\n", "two columns of text, found 3"),
        ("一\tone\r二\ttwo\r", "line 1: a CR alone"),
        ("\n", "no rows"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(FileError, match=message):
        read(tmp_path, text)
