import csv
import io
import random

import pytest
from support import INPUTS, SAVED_AS

from fairseq_detg.errors import FileError
from fairseq_detg.text.table.pairs import read_pairs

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
        ("\n一 one\n", "line 2: expected columns with tabs"),
        ("你好, 世界\n再见, 朋友\n", "line 1: expected columns with tabs"),
        ("一,one\n二,two, too\n三,three\n", "line 2: expected 2 columns with ','"),
        ("一\tone\n二\t\ttwo\n三\tthree\n", "line 2: expected 2 columns, found 3"),
        ("一\tone\teins\n", "two columns of text, found 3"),
        ("\n", "no rows"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(FileError, match=message):
        read(tmp_path, text)


TERMS = [("医生", "physician"), ("姐姐", "elder sister")]


def table(text):
    """With | for a tab and / for a line's end."""
    return text.replace("|", "\t").replace("/", "\n") + "\n"


@pytest.mark.parametrize("name", ["locale-header", "with-ids", "with-pinyin"])
@pytest.mark.parametrize("form", SAVED_AS)
def test_glossaries_with_further_columns(tmp_path, name, form):
    text = (INPUTS / f"tables/terms-{name}.tsv").read_text("utf-8")
    assert read(tmp_path, SAVED_AS[form](text), has_notes=True) == TERMS


def test_a_header_of_locales_gives_the_direction():
    rows = read_pairs(INPUTS / "tables/corpus-locale-header.tsv", ("de", "en"))
    assert [(row.source, row.target) for row in rows] == [
        ("Ich mag Katzen.", "I like cats."),
        ("Wie geht es dir?", "How are you?"),
    ]


@pytest.mark.parametrize(
    ("codes", "header"),
    [
        ("de en", "EN_us|x|deu"),
        ("de-AT eng", "en|x|de"),
        ("de en", "English (US)|id|German (Germany)"),
        ("de en", "Englisch|source|Deutsch"),
        ("de en", "British English|no|German - Austria"),
        ("de en", "source (en)|x|target (de)"),
        ("de en", "sentence_eng_Latn|x|text_de"),
        ("de en", "Target term|x|Source text"),
        ("de en", "translation|x|German"),
        ("de en", "en|German (notes)|German"),
        ("de en-GB", "English (UK)|English (US)|de"),
        ("pt-BR pt-PT", "pt_PT|x|Portuguese (Brazil)"),
        ("zh-TW en", "英文|中文（简体）|Chinese (Traditional)"),
        ("sr-Latn en", "en|sr|Serbian (Latin)"),
        ("no en", "en|x|nb-NO"),
        ("qaa en", "en|x|QAA"),
    ],
)
def test_headers(tmp_path, codes, header):
    assert read(tmp_path, table(f"{header}/to|other|from"), codes.split()) == [("from", "to")]


@pytest.mark.parametrize(
    "text",
    [
        "source|zh|en/web|医生|physician/book|姐姐|elder sister",
        "Terms/Exported|today/no|zh|en/1|医生|physician/no|zh|en/2|姐姐|elder sister",
        "医生|physician\r姐姐|elder sister",
        "zh,en/医生,physician/姐姐,elder sister",
        '医生;"physician"/姐姐;elder sister',
        "cmn|医生|eng|physician/cmn|姐姐|eng|elder sister",
        "врач|physician|医生/сестра|elder sister|姐姐",
    ],
)
@pytest.mark.parametrize("has_notes", [False, True])
def test_other_columns_and_rows_are_passed_over(tmp_path, text, has_notes):
    assert read(tmp_path, table(text), has_notes=has_notes) == TERMS


def test_row_numbers_are_not_indonesian(tmp_path):
    assert read(tmp_path, table("id|jv|id/7|aku|saya"), ("jv", "id")) == [("aku", "saya")]
    with pytest.raises(FileError, match="no column for id"):
        read(tmp_path, table("id|jv|en/7|aku|I"), ("jv", "id"))


def test_columns_of_tags_say_what_source_and_target_are(tmp_path):
    text = (
        "stringID,sourceLang,targetLang,pos,sourceString,targetString\nx_1,en,fr-FR,,mask,masque\n"
    )
    assert read(tmp_path, text, ("en", "fr")) == [("mask", "masque")]
    assert read(tmp_path, text, ("fr", "en")) == [("masque", "mask")]
    with pytest.raises(FileError, match="no column for de"):
        read(tmp_path, text, ("en", "de"))


@pytest.mark.parametrize(
    ("codes", "text"),
    [
        ("zh en", "英语|English/猫|cat"),
        ("zh en", "猫|cat|a note/狗|dog|another"),
        ("zh en", "医生|physician|yīshēng/姐姐|elder sister|jiějie"),
        ("zh en", "猫|cat|a note/猫咪|cat|another"),
        ("zh en", "一号线1|line one|a note/一号线2|line two|another"),
        ("zh en", "GDP|output|a note"),
        ("zh en", "北京|Beijing|noun"),
        ("en zh", "cat|猫|a note"),
        ("de en", "Katze|cat|noun/Hund|dog|noun"),
        ("de en", "die|the/nein|no"),
        ("en de", "Hi|Hallo"),
        ("sr-Latn ru", "da|да"),
    ],
)
def test_a_term_its_translation_and_notes_need_no_header(tmp_path, codes, text):
    expected = [tuple(row.split("|")[:2]) for row in text.split("/")]
    assert read(tmp_path, table(text), codes.split(), has_notes=True) == expected


def test_the_stated_script_counts(tmp_path):
    assert read(tmp_path, table("Спасибо|Hvala"), ("sr-Latn", "ru")) == [("Hvala", "Спасибо")]


@pytest.mark.parametrize(
    ("codes", "text", "message"),
    [
        ("de en", "fr|es/oui|sí", "line 1: .* no column for de"),
        ("de en", "English|French/yes|oui", "line 1: .* no column for de"),
        ("de en", "German|Meaning/ja|yes", "line 1: .* no column for en"),
        ("de en", "source|fr|en/web|oui|yes", "line 1: .* no column for de"),
        ("de en", "de|en-US|en-GB/Farbe|color|colour", "'en-US' and 'en-GB' could each"),
        ("zh en", "source|target/cat|猫", "the other way round"),
        ("zh en", "医生|yīshēng|physician/姐姐|jiějie|elder sister", "found 3"),
        ("zh en", "医生|yi sheng|physician", "found 3"),
        ("ru en", "врач|vrach|physician", "found 3"),
        ("zh en", "medicine|医生|physician", "found 3"),
        ("zh en", "医生|醫生|physician", "found 3"),
        ("de en", "Arzt|noun|physician", "found 3"),
        ("de en", "a3f9|Arzt|physician/77c0|Katze|cat", "found 3"),
    ],
)
def test_doubtful_columns_are_refused(tmp_path, codes, text, message):
    with pytest.raises(FileError, match=f"{message}.*header row, as {codes.replace(' ', ' and ')}"):
        read(tmp_path, table(text), codes.split(), has_notes=True)


def test_named_columns_overrule_a_header_which_is_still_no_pair(tmp_path):
    assert read(tmp_path, table("fr|es/oui|sí"), ("de", "en"), columns=[2, 1]) == [("sí", "oui")]


def test_a_pair_above_the_header_is_not_dropped(tmp_path):
    with pytest.raises(FileError, match=r"line 1: .*above the header in line 2"):
        read(tmp_path, table("猫|cat/zh|en/狗|dog"))


def test_a_header_that_leaves_out_the_row_numbers_is_refused(tmp_path):
    with pytest.raises(FileError, match=r"line 1: .*row numbers"):
        read(tmp_path, table("zh|en/1|猫|cat/2|狗|dog"), has_notes=True)
