import gzip
import json
import logging
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from fairseq_detg.errors import DetgError
from fairseq_detg.pipeline.sources import _listed
from fairseq_detg.text.bitext import reading
from fairseq_detg.text.bitext.reading import read_bitext
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.training.corpus.folder import DataFolder

CODES = "en", "fr"
PAIRS = [("The tea", "Le thé"), ("Yes, it is", "Oui, c'est ça")]


def unit(**texts):
    variants = (
        f'<tuv xml:lang="{tag.replace("_", "-")}"><seg>{text}</seg></tuv>'
        for tag, text in texts.items()
    )
    return f"<tu>{''.join(variants)}</tu>\n"


def tmx(*units, head=""):
    return f'{head}<tmx version="1.4"><header/><body>\n{"".join(units)}</body></tmx>\n'


def xliff1(*units, languages='source-language="en-US" target-language="fr"'):
    body = "".join(f'<trans-unit id="{k}" {each}</trans-unit>\n' for k, each in enumerate(units))
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f"<file {languages}><body>\n{body}</body></file></xliff>"
    )


def xliff2(*segments):
    body = "".join(f"<segment {each}</segment>\n" for each in segments)
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" '
        f'trgLang="fr-CA"><file id="f"><unit id="u">\n{body}</unit></file></xliff>'
    )


def po(body, language="fr"):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\n\n{body}'


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


SIDES = [f"><source>{source}</source><target>{target}</target>" for source, target in PAIRS]
FILES = {
    "a.tmx": tmx(*(unit(en=source, fr=target) for source, target in PAIRS)),
    "a.xlf": xliff1(*SIDES),
    "a.xliff": xliff2(*SIDES),
    "a.po": po("".join(f'msgid "{source}"\nmsgstr "{target}"\n\n' for source, target in PAIRS)),
    "a.csv": 'fr,en\nLe thé,The tea\n"Oui, c\'est ça","Yes, it is"\n',
    "a.jsonl": jsonl(*({"id": 1, "translation": {"fr": t, "en": s}} for s, t in PAIRS)),
    "flat.jsonl": jsonl(*({"id": 1, "fr": target, "en": source} for source, target in PAIRS)),
}
SAVED_AS = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
    "no last line break": lambda text: text.rstrip().encode(),
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        if isinstance(content, dict):
            with ZipFile(tmp_path / name, "w", ZIP_DEFLATED) as archive:
                for member, text in content.items():
                    archive.writestr(member, text)
        else:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def pairs(path, codes=CODES):
    return [(row.source, row.target) for row in read_bitext(path, codes).rows]


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
    book.save(path)
    return path


@pytest.mark.parametrize("name", FILES)
def test_every_format_however_it_is_saved_or_packed(write, name):
    for form, encode in SAVED_AS.items():
        assert pairs(write(name, encode(FILES[name]))) == PAIRS, form
    assert pairs(write(f"{name}.gz", gzip.compress(FILES[name].encode()))) == PAIRS
    members = {
        f"in/{name}": FILES[name],
        f"__MACOSX/._{name}": "\0",
        "README": "",
        "a.json": "{\n}",
    }
    assert pairs(write("a.zip", members)) == PAIRS


@pytest.mark.parametrize("name", FILES)
def test_every_format_serves_the_other_direction(write, name):
    assert pairs(write(name, FILES[name]), ("fr", "en")) == [pair[::-1] for pair in PAIRS]


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_xml_may_state_another_encoding(write, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n{FILES["a.tmx"]}'
    assert pairs(write("a.tmx", text.encode(encoding))) == PAIRS


def test_tmx_with_codes_regions_and_more_languages(write, caplog):
    coded = 'The <bpt i="1">&lt;b></bpt>t<hi>e</hi>a<ept i="1">&lt;/b></ept><ph>&lt;br></ph>pot'
    text = tmx(
        unit(de="Die Kanne", EN_us=coded, fr_CA="La tisanière", fr_FR="La théière"),
        unit(de="Der Tee", en_GB="The tea"),
        unit(en="Milk", fr=" "),
        head='<!DOCTYPE tmx SYSTEM "tmx14.dtd">',
    )
    with caplog.at_level(logging.INFO):
        found = read_bitext(write("a.tmx", text), ("en", "fr-FR"))
    assert [(r.line, r.source, r.target) for r in found.rows] == [(2, "The tea pot", "La théière")]
    assert "a.tmx: 2 untranslated entries are left out" in caplog.text


def test_xliff_1_leaves_out_what_is_not_finished(write):
    marked = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    text = xliff1(
        '><source>The <g id="1">tea</g></source><target state="final">Le thé</target>',
        "><source>a</source>",
        '><source>b</source><target state="needs-review-translation">B</target>',
        '><source>c</source><target state-qualifier="fuzzy-match">C</target>',
        'translate="no"><source>d</source><target>d</target>',
        "><source>e</source><alt-trans><source>e</source><target>E</target></alt-trans>",
        f"><source>One. Two.</source><seg-source>{marked.format('One.', 'Two.')}</seg-source>"
        f"<target>{marked.format('Un.', 'Deux.')}</target>",
    )
    found = read_bitext(write("a.xlf", text), CODES)
    assert [(row.line, row.target) for row in found.rows] == [
        (2, "Le thé"),
        (8, "Un."),
        (8, "Deux."),
    ]
    assert found.left_out == {"untranslated": 2, "fuzzy": 2}


def test_xliff_2_leaves_out_what_is_not_finished(write):
    text = xliff2(
        'state="final"><source>The<ph id="1"/>tea</source><target><pc id="2">Le</pc> thé</target>',
        'state="initial"><source>a</source><target>A</target>',
        "><source>b</source>",
    )
    assert pairs(path := write("a.xlf", text)) == PAIRS[:1]
    assert read_bitext(path, CODES).left_out == {"untranslated": 1, "fuzzy": 1}


def test_po_with_plurals_escapes_and_unfinished_entries(write):
    body = r"""#,fuzzy
msgid "a"
msgstr "A"

##remark
msgid "b"
msgstr ""

msgctxt "menu"
msgid ""
"The \"tea\"\n"
"\x70ot \\101"
msgstr"La th\303\251ière"

msgid "cup"
msgid_plural "cups"
msgstr[0] "tasse"
msgstr[1] "tasses"

#~ msgid "c"
#~ msgstr "C"
"""
    expected = [('The "tea" pot \\101', "La théière"), ("cups", "tasses"), ("cup", "tasse")]
    assert pairs(path := write("a.po", po(body))) == expected
    assert read_bitext(path, CODES).left_out == {"untranslated": 1, "fuzzy": 1}


@pytest.mark.parametrize(
    "text",
    [
        "en;fr\nThe tea;Le thé\nYes, it is;Oui, c'est ça\n",
        "sep=;\nen;fr\nThe tea;Le thé\nYes, it is;Oui, c'est ça\n",
        "Our memory\n\nEnglish;French\nThe tea;Le thé\n;\nYes, it is;Oui, c'est ça\n",
        'en,fr\nThe\ttea,Le thé\n"Yes, it\nis","Oui, c\'est ça"\n',
        "en\tfr\nThe tea\tLe thé\nYes, it is\tOui, c'est ça\n",
    ],
)
def test_csv_as_people_save_it(write, text):
    assert pairs(write("a.csv", text)) == PAIRS


def test_half_rows_are_left_out_and_counted(write, tmp_path):
    rows = [CODES, ("milk", ""), ("", ""), PAIRS[0], ("", "lait")]
    table = write("a.csv", "\n".join(map(",".join, rows)))
    for path in (table, workbook(tmp_path / "a.xlsx", one=rows)):
        found = read_bitext(path, CODES)
        assert ([row.line for row in found.rows], found.left_out) == ([4], {"untranslated": 2})
        assert terms_in(path, "The tea has milk") == PAIRS[:1]


def test_a_workbook_with_titles_remarks_and_a_hidden_sheet(tmp_path, caplog):
    path = workbook(
        tmp_path / "a.xlsx",
        about=[("Author", "Ann"), ("Status", "Draft")],
        one=[("Our memory",), (), ("No.", "French", "English"), (1, "Le thé", "The_x000D_\ntea")],
        two=[CODES, PAIRS[1]],
        hidden=[CODES, ("old", "vieux")],
    )
    with caplog.at_level(logging.INFO):
        rows = read_bitext(path, CODES).rows
    assert [(row.source, row.target) for row in rows] == PAIRS
    assert [(row.path.name, row.line) for row in rows] == [("a.xlsx [one]", 4), ("a.xlsx [two]", 2)]
    assert "a.xlsx [about] is left out" in caplog.text
    assert pairs(workbook(tmp_path / "b.xlsx", one=PAIRS[:1], two=PAIRS[1:])) == PAIRS


def test_json_lines_with_gaps_lists_and_half_a_character(write):
    text = jsonl(
        {"translation": {"language": ["fr", "en"], "translation": ["Le thé", "The tea"]}},
        {"translation": {"en": "a", "fr": None}},
        {"translation": {"en": "Hi \ud83d", "fr": "Salut"}},
    )
    assert pairs(path := write("a.jsonl", text)) == [PAIRS[0], ("Hi \ufffd", "Salut")]
    assert read_bitext(path, CODES).left_out == {"untranslated": 1}


def test_a_zip_as_opus_makes_it(write):
    members = {
        "Books.en-fr.en": "The tea\n\nYes, it is\n",
        "Books.en-fr.fr": "Le thé\nSeul\nOui, c'est ça\n",
        **dict.fromkeys(("Books.en-fr.xml", "Books.en-fr.ids", "README", "LICENSE"), "x"),
    }
    path = write("en-fr.txt.zip", members)
    assert pairs(path) == PAIRS
    found = read_bitext(path, CODES)
    assert (found.rows[1].path, found.rows[1].line) == (path / "Books.en-fr.en", 3)
    assert found.left_out == {"untranslated": 1}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.tmx",
            tmx(unit(en="a", de="b")),
            "no entry has both en and fr; its languages are de, en",
        ),
        ("a.tmx", tmx(unit(en="a & b", fr="c")), "a.tmx, line 2: this is not well-formed XML"),
        ("a.xlf", xliff1(*SIDES, languages='target-language="de"'), "its languages are de, en"),
        ("a.po", po('msgid "a"\nmsgstr "b"\n', "de"), "its languages are de"),
        ("a.po", po('msgid "a"\nmsgstr "cut of'), "a.po, line 5: this is not valid PO"),
        ("a.po", po('msgid "a"\n\nmsgid "b"\nmsgstr "c"'), "line 4: .* the msgid has no msgstr"),
        ("a.csv", "en,fr\na,b\nc,d,e\nf,g\n", "a.csv, line 3: expected 2 columns"),
        ("a.jsonl", FILES["a.jsonl"] + '{"transl', "a.jsonl, line 3: this is not JSON Lines"),
        ("a.json", '[{"en": "a", "fr": "b"}]', "line 1: .* one whole object on each line"),
        ("a.xlsx", "en,fr\n", "a.xlsx: it cannot be unpacked"),
        ("a.xlsx", {"a.txt": ""}, "a.xlsx: this is not a readable XLSX file"),
        ("a.zip", {"b.en": "a\n", "b.de": "b\n"}, "no two files NAME.en and NAME.fr"),
        ("a.zip", {"b.en": "a\nb\n", "b.fr": "c\n"}, "a.zip/b.fr, line 2: the file has 1 lines"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 8 else "",
)
def test_faults_are_named(write, name, content, message):
    with pytest.raises(DetgError, match=message):
        read_bitext(write(name, content), CODES)


def test_no_external_entity_is_read(write):
    other = write("other.txt", "private")
    head = f'<!DOCTYPE tmx [<!ENTITY own "tea"><!ENTITY other SYSTEM "{other.as_uri()}">]>'
    assert pairs(write("a.tmx", tmx(unit(en="The &own;", fr="Le thé"), head=head))) == PAIRS[:1]
    with pytest.raises(DetgError, match=r"line 2: .*Entity 'other' not defined"):
        pairs(write("a.tmx", tmx(unit(en="&other;", fr="Le thé"), head=head)))


def test_entities_do_not_grow_without_limit(write):
    entities = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(9))
    text = tmx(unit(en="&e9;", fr="a"), head=f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{entities}]>')
    with pytest.raises(DetgError, match="not well-formed XML"):
        pairs(write("a.tmx", text))


def test_a_zip_is_not_unpacked_past_the_limit(write, monkeypatch):
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(DetgError, match=r"a\.zip: it unpacks to over 1 MB"):
        pairs(write("a.zip", {"a.tmx": FILES["a.tmx"] + " " * (1 << 20)}))


def terms_in(path, text, codes=CODES):
    found = Glossary.read(path, codes).find(text)
    return [(text[start:end], constraint.text) for (start, end), constraint in found]


@pytest.mark.parametrize(
    "names", [("termEntry", "langSet", "tig"), ("conceptEntry", "langSec", "termSec")]
)
def test_a_term_base_gives_the_preferred_term(write, names):
    entry, language, term = names

    def terms(tag, **statuses):
        inner = "".join(
            f'<{term}><term>{word}</term><termNote type="administrativeStatus">{status}'
            f"</termNote></{term}>"
            for word, status in statuses.items()
        )
        return f'<{language} xml:lang="{tag}">{inner}</{language}>'

    french = terms("fr", mél="deprecatedTerm", mail="admittedTerm", courriel="preferredTerm")
    concepts = terms("en", email="", mail="") + french, terms("en", tea="")
    text = f"<tbx>{''.join(f'<{entry}>{each}</{entry}>' for each in concepts)}</tbx>"
    found = terms_in(write("a.tbx", text), "tea, email or mail")
    assert found == [("email", "courriel"), ("mail", "courriel")]


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_glossary_with_ids_and_columns_of_languages(write, separator, case):
    text = case("stringID,sourceLang,targetLang,pos,description,sourceString,targetString\n")
    text += "xx_1,zh-Hans,en,,,绿茶,Green tea\nxx_2,zh-Hans,en,,,茶壶,Teapot\n"
    path = write("terms.csv", text.replace(",", separator))
    assert terms_in(path, "xx_1 绿茶", ("zh", "en")) == [("绿茶", "Green tea")]


def test_a_glossary_in_a_workbook(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", terms=[("Note", "English", "French"), (None, "tea", "thé")]
    )
    assert terms_in(path, "The tea") == [("tea", "thé")]


def test_a_folder_of_such_files(write, tmp_path):
    for name in ("a.tmx", "b.po", "dev.xlf", "test.jsonl", "glossary.csv", "c.tbx"):
        write(name, "")
    found = DataFolder.scan(tmp_path, *CODES)
    sets = [[path.name for path in each.all()] for each in (found.train, found.dev, *found.tests)]
    assert sets == [["a.tmx", "b.po"], ["dev.xlf"], ["test.jsonl"]]
    assert sorted(path.name for path in found.ignored) == ["c.tbx", "glossary.csv"]


def test_several_files_by_list_or_by_pattern(write, tmp_path):
    first, second, third = (write(name, "") for name in ("a.tmx", "b [1].tmx", "c.po"))
    assert _listed(f"{tmp_path}/*.tmx") == [first, second]
    assert _listed(f"[{third}, {tmp_path}/*]") == [third, first, second]
