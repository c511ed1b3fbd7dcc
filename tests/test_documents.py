import gettext
import io
import re
from types import SimpleNamespace
from zipfile import ZipFile

import polib
import pytest
from lxml import etree
from markdown_it import MarkdownIt

from fairseq_detg.documents.formats import translate_document
from fairseq_detg.documents.job import Job
from fairseq_detg.errors import DetgError

SIGNS = r"""<b>&amp; "a" 'b' *c* _d_ | [e](f) `g` \* $h$"""


class Capitals:
    """Stands in for a system, so that the right result is plain to see."""

    def __init__(self, source="en", target="fr", **terms):
        system = SimpleNamespace(source_lang=source, target_lang=target, calibration=None)
        self.decoder, self.terms, self.lines = SimpleNamespace(system=system), terms, []

    def nbest(self, lines, *options):
        for line in lines:
            has_words = bool(re.search(r"[^\W\d]", re.sub(r"x\d+x\d+", "", line)))
            self.lines += [re.sub(r"x\d+x\d+", "x", line)] * has_words
            found = {"given": has_words, "confidence": 0.5, "doubts": [], "unknown": []}
            yield [SimpleNamespace(line=line, words=[], correction=None, **found)]

    def finish(self, found):
        return re.sub(
            r"(x\d+x\d+|%\w)|\w+", lambda m: m[1] or self.terms.get(m[0], m[0].upper()), found.line
        )

    def has_corrections(self):
        return False


class Stopping(Capitals):
    """Ends everything with a full stop."""

    def nbest(self, lines, *options):
        for (found,) in super().nbest(lines):
            found.line = re.sub(r"\.?((?:</x\w+>)*\s*)$", r".\1", found.line, count=1)
            found.words = ["u.s."] if "u.s" in found.line else ["."]
            found.correction = "learnt" in found.line
            yield [found]


def translated(form, text, system=None):
    return translate_document(text.encode(), form, Job(system or Capitals(), "doc")).decode()


def marked(text):
    """Gives a source and its translation. What stands in «» is text, and all else must stay."""
    return re.sub("[«»]", "", text), re.sub("(?s)«(.*?)»", lambda m: m[1].upper(), text)


CUE = "1\n00:00:01,000 --> 00:00:02,000\n"
VTT = "WEBVTT\n\n00:01.000 --> 00:02.000\n"
DOCUMENTS = {
    "html": """<!doctype html>
<HTML lang=en><title>«tea»</title><style>p > a {}</style><script>if (a<b) f("tea")</script>
<!-- tea --><p class = 'tea'>«the» <b>«tea»</b> «is» <code>hot</code>&nbsp; «here»<br>«now»
<p translate="no">tea <i title="tea">pot</i> <span translate="yes">«cup»</span>
<ul><li><a href="tea.html" title='«tea»'>«tea»</a><li class="notranslate">tea<li>«pot»</ul>
<pre>tea</pre><img src=tea.png alt="«a cup»"><![if a]><![tea]><td>&nbsp;«tea»</td><a href="cut""",
    "markdown": """---
title: tea
---
# «tea» #

«the» **«tea»** «is» `hot` «in» [«a pot»](pot.md "«pot»") ![«cup»](cup.png) <http://a.b/tea>[^n]

> [!NOTE]
> 1. «tea» $a_b$\\
>    «pot» <kbd>enter</kbd> [`tea`][]

```sh
make tea
```

| «tea» | «pot» |
|-------|:-:|
| «a» `b\\|c` | «tea» |

<div translate="no">

tea

</div>

<p class="tea">«tea»</p>

:::note
«tea»
:::

!!! warning
    «tea»

[^n]: «tea»

[`tea`]: tea.md
""",
    "srt": CUE + '{\\an8}<font color="red">«tea.»</font>\n- «pot»\n\n«cup»\n\n' + CUE + "«tea»\n",
    "vtt": """WEBVTT - tea

STYLE
::cue { color: red }

NOTE tea

tea
00:01.000 --> 00:02.000 align:start
<v Ann>«tea» &amp; <c.red>«a»</c> <00:01.500>«pot»

NOTE pot
""",
    "prose": "«the tea. The pot.»\n\n  «a cup»\n",
}


@pytest.mark.parametrize("form", DOCUMENTS)
def test_only_text_changes(form):
    source, expected = marked(DOCUMENTS[form])
    assert translated(form, source) == expected
    source, expected = ("\ufeff" + each.replace("\n", "\r\n") for each in (source, expected))
    assert translated(form, source) == expected
    assert translated(form, "") == ""


@pytest.mark.parametrize(
    ("form", "source", "sentences"),
    [
        (
            "html",
            "<p>A <b>hot\ntea</b>. Mr. J. Li pours.",
            ["A <x>hot tea</x>. ", "Mr. J. Li pours."],
        ),
        ("html", "<p>我喜欢\n茶。你呢？", ["我喜欢茶。", "你呢？"]),
        ("html", "H<sub>2</sub>O is water<sup>1</sup>.", ["{x} is water<x/>."]),
        ("html", "See <a href=a><img src=b></a> here", ["See <x/> here"]),
        ("markdown", "> A *hot\n> tea* in `pot`", ["A <x>hot tea</x> in {x}"]),
        (
            "srt",
            CUE + "A hot\n<i>tea</i>\n- No\nANN: Yes",
            ["A hot <x>tea</x>", "- No", "ANN: Yes"],
        ),
    ],
)
def test_sentences_are_translated_whole(form, source, sentences):
    translated(form, source, system := Capitals())
    assert system.lines == sentences


def test_a_paragraph_may_have_any_length():
    source = "the tea and " * 3000 + "a pot"
    assert translated("prose", source, system := Capitals()) == source.upper()
    assert max(map(len, system.lines)) <= 600


def test_sentences_get_the_spaces_of_the_target_language():
    system = Capitals("zh", "en", 茶="Tea", 壶="Pot")
    assert translated("prose", "茶!壶!", system) == "Tea! Pot!"


def test_a_cue_keeps_its_number_of_lines():
    assert translated("srt", CUE + "a b c d e\nf\n") == CUE + "A B C\nD E F\n"


def test_front_matter_in_toml_stays():
    source, expected = marked('+++\ntitle = "tea"\n+++\n«tea»')
    assert translated("markdown", source) == expected


def test_a_link_still_finds_its_reference():
    assert (
        translated("markdown", "[tea]\n\n[tea]: a", Capitals(tea="thé")) == "[thé][tea]\n\n[tea]: a"
    )


def test_html_in_another_charset_gets_references():
    source = '<meta charset="iso-8859-1"><p>tea'
    assert translated("html", source, Capitals(tea="thé")) == source.replace("tea", "th&#233;")


def test_text_stays_text_in_html():
    page = etree.HTML(translated("html", "<p title=tea>tea</p>", Capitals(tea=SIGNS)))
    assert [(e.tag, e.text, e.items()) for e in page[0].iterdescendants()] == [
        ("p", SIGNS, [("title", SIGNS)])
    ]


@pytest.mark.parametrize(
    "term", [SIGNS, "1. a", "# a", "a #", "- a", "---", "===", "~~~", "[a]: b"]
)
@pytest.mark.parametrize("source", ["tea", "# tea", "1  \ntea", "| tea |\n|-|", "tea [1 & 2 \\ ~]"])
def test_text_stays_text_in_markdown(source, term):
    render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    escaped = (
        render(re.sub(r"[^a-z0-9 ]", r"\\\g<0>", term)).removeprefix("<p>").removesuffix("</p>\n")
    )
    result = translated("markdown", source, Capitals(tea=term))
    assert render(result) == render(source).replace("tea", escaped)


def test_markdown_keeps_markup_beside_new_punctuation():
    assert translated("markdown", "tea[1](a)", Capitals(tea="oh!")) == "oh\\![1](a)"
    assert translated("markdown", "a**tea**b", Capitals(tea="(thé)")) == "A<strong>(thé)</strong>B"


def test_emphasis_that_crosses_a_tag_still_ends():
    result = translated("markdown", "<u>a**tea</u> c**", Capitals(tea="(thé)"))
    assert result == "<u>A<strong>(thé)</u> C</strong>"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("<x0x4>B</x0x4> <x0x0>A</x0x0>", "<i>B</i> <b>A</b>"),
        ("<x0x0>A<x0x4> </x0x0>B</x0x4>", "<b>A</b> <i>B</i>"),
        ("</x0x0>A<x0x0> B", "<b>A</b> B<i></i>"),
    ],
)
def test_markup_stays_whole_whatever_a_system_does(line, expected):
    system = Capitals()
    system.finish = lambda found: line
    assert translated("html", "<b>a</b> <i>b</i>", system) == expected


def test_text_stays_text_in_subtitles():
    system = Capitals(tea="<b>&{\\an8} -->")
    assert translated("srt", CUE + "tea", system) == CUE + "‹b›&｛\\an8｝ →"
    assert translated("vtt", VTT + "tea", system) == VTT + "&lt;b&gt;&amp;{\\an8} --&gt;"


HEADER = 'msgid ""\nmsgstr ""\n"Language: fr\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'
NOTE = "# detg: confidence 0.50\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_po_fills_empty_entries_and_keeps_all_else(newline):
    kept = '#~ msgid "old"\n#~ msgstr ""\n\n#, fuzzy\nmsgid   "pot"\nmsgstr "po"\n\n'
    message = 'msgctxt "a"\nmsgid ""\n"\\033[1mtea "\n"\\"%s\\"\\n"\n"pot\\r"\n'
    source = f'{HEADER}{kept}#: a.c:1\n#, c-format\n{message}msgstr ""\n\n# end\n'
    target = 'msgstr ""\n"\\033[1mTEA \\"%s\\"\\n"\n"POT\\r"\n'
    expected = f"{HEADER}{kept}{NOTE}#: a.c:1\n#, fuzzy, c-format\n{message}{target}\n# end\n"
    source, expected = (each.replace("\n", newline) for each in (source, expected))
    assert translated("po", source) == expected
    assert translated("po", expected) == expected


def test_po_without_a_header_gets_one():
    result = translated("po", 'msgid "tea"\nmsgstr ""\n', Capitals(tea=SIGNS))
    assert result.startswith(f'{HEADER}{NOTE}#, fuzzy\nmsgid "tea"\n')
    assert polib.pofile(result)[0].msgstr == SIGNS


@pytest.mark.parametrize("stated", ["", "en_US"])
@pytest.mark.parametrize(
    ("target", "forms"),
    [("ja", "S"), ("de", "1S"), ("ru", "1SS"), ("ar", "S1SSSS")],
)
def test_a_template_gets_the_plural_forms_of_the_target(stated, target, forms):
    source = (
        f'# Title\n#, fuzzy\nmsgid ""\nmsgstr ""\n"Language: {stated}\\n"\n'
        '"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"\n\n'
        'msgid "cup"\nmsgid_plural "cups"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    )
    result = translated("po", source, Capitals(target=target, cup="1", cups="S"))
    assert result.startswith(f'# Title\nmsgid ""\nmsgstr ""\n"Language: {target}\\n"\n')
    catalogue = polib.pofile(result)
    assert "".join(catalogue[0].msgstr_plural.values()) == forms
    count, rule = re.findall("=(.*?);", catalogue.metadata["Plural-Forms"])
    assert (int(count), gettext.c2py(rule)(1)) == (len(forms), max(0, forms.find("1")))


@pytest.mark.parametrize(("term", "expected"), [("ouvrir", "_ouvrir"), ("打开", "打开(_O)")])
def test_a_menu_keeps_a_key(term, expected):
    result = translated("po", f'{HEADER}msgid "_Open"\nmsgstr ""\n', Capitals(Open=term))
    assert polib.pofile(result)[0].msgstr == expected


def xliff1(unit, language=' target-language="fr"'):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file source-language="en"{language}><body><trans-unit {unit}</trans-unit></body></file>'
        "</xliff>\n"
    )


def filled(target):
    return (
        f'<target state="needs-review-translation" state-qualifier="mt-suggestion">'
        f'{target}</target><note from="detg">confidence 0.50</note>'
    )


@pytest.mark.parametrize("old", ["", "<target/>", '<target state="new">{}</target>'])
def test_xliff_1_fills_targets_with_their_codes(old):
    source, target = marked(
        '«a» <g id="1">«tea»</g> &amp; <x id="2"/> <bpt id="3">&lt;b&gt;</bpt>«pot»'
        '<ept id="3">&lt;/b&gt;</ept> <mrk mtype="protected">cup</mrk>'
    )
    unit = f'id="a"><source>{source}</source>'
    expected = xliff1(unit + filled(target))
    assert translated("xliff", xliff1(unit + old.format(source), language="")) == expected
    assert translated("xliff", expected) == expected


@pytest.mark.parametrize(
    "unit",
    [
        'id="a"><source>tea</source><target>thé</target>',
        'id="a"><source>tea</source><target>tea</target>',
        'id="a" translate="no"><source>tea</source>',
        'id="a"><source>tea <x id="1"/></source><target state="final"><x id="1"/></target>',
        'id="a"><source/>',
    ],
)
def test_xliff_leaves_these_alone(unit):
    assert translated("xliff", xliff1(unit)) == xliff1(unit)


def test_xliff_1_fills_the_sentences_that_are_left():
    both = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    unit = f'id="a"><source>Tea. Pot.</source><seg-source>{both("Tea.", "Pot.")}</seg-source>'
    result = translated("xliff", xliff1(f"{unit}<target>{both('Thé.', '')}</target>"))
    assert result == xliff1(unit + filled(both("Thé.", "POT.")))


def test_xliff_2():
    frame = (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en"{}><file id="f">'
        '<unit id="u">{}<segment id="s"{}><source>a <pc id="1">tea</pc></source>{}</segment>'
        "<segment><source>pot</source><target>théière</target></segment></unit></file></xliff>"
    )
    assert translated("xliff", frame.format(*[""] * 4), Capitals(tea="<thé>")) == frame.format(
        ' trgLang="fr"',
        '<notes><note category="detg">segment s: confidence 0.50</note></notes>',
        ' state="initial" subState="detg:needs-review"',
        '<target>A <pc id="1">&lt;thé&gt;</pc></target>',
    )


def run(text, properties=""):
    inner = text if text.startswith("<") else f'<w:t xml:space="preserve">{text}</w:t>'
    return f"<w:r>{f'<w:rPr>{properties}</w:rPr>' * bool(properties)}{inner}</w:r>"


def field(code, result):
    begin, separate, end = (
        run(f'<w:fldChar w:fldCharType="{step}"/>') for step in ("begin", "separate", "end")
    )
    return begin + run(f"<w:instrText>{code}</w:instrText>") + separate + run(result) + end


def word_part(paragraph):
    return (
        '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        f'<w:p><w:pPr><w:jc w:val="center"/></w:pPr>{paragraph}</w:p></w:document>'
    )


def through_word(paragraph, system):
    """Gives the new paragraph's part, which a footer must have too."""
    names = "word/document.xml", "word/footer1.xml", "word/styles.xml"
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, word_part(paragraph))
    with ZipFile(
        io.BytesIO(translate_document(packed.getvalue(), "docx", Job(system, "doc")))
    ) as new:
        body, footer, styles = (new.read(name).decode() for name in new.namelist())
    assert (footer, styles) == (body, word_part(paragraph))
    return body


def test_docx_joins_runs_and_keeps_formats():
    link = f'<w:hyperlink w:anchor="tea">{run("«a pot»")}</w:hyperlink>'
    rest, new = marked(run("«hot»", "<w:b/>") + run(" «in» ") + link + run("<w:tab/>"))
    source = run("the t") + "<w:proofErr/>" + run("ea is ", '<w:lang w:val="en-GB"/>') + rest
    assert through_word(source, system := Capitals()) == word_part(run("THE TEA IS ") + new)
    assert system.lines[0] == "the tea is <x>hot</x> in <x>a pot</x><x/>"


def test_docx_keeps_words_out_of_fields_and_raised_numbers():
    source, expected = marked(
        run("«see page» ")
        + field("PAGEREF tea", "iv")
        + run(" «of» ")
        + field('HYPERLINK "tea.html"', "«the book»")
        + run(" «here»")
        + run("1", '<w:vertAlign w:val="superscript"/>')
    )
    assert through_word(source, system := Capitals()) == word_part(expected)
    assert system.lines[0] == "see page {x} of <x>the book</x> here<x/>"


@pytest.mark.parametrize(
    ("form", "data", "message"),
    [
        ("srt", (CUE + "thé").encode("cp1252"), "doc, line 3: this is not UTF-8"),
        ("srt", b"tea\n", "there is no cue"),
        ("po", HEADER.replace("fr", "de").encode(), "its language is de, and the system writes fr"),
        ("po", f'{HEADER}msgid "tea\nmsgstr ""'.encode(), "doc, line 6: this is not valid PO"),
        ("xliff", b"<html/>", "expected <xliff>, found <html>"),
        ("xliff", xliff1("><source/>", ' target-language="de"').encode(), "names the language de"),
        ("xliff", b'<!DOCTYPE a [<!ENTITY e SYSTEM "a.txt">]><xliff>&e;</xliff>', "not defined"),
        ("docx", b"tea", "doc: it cannot be unpacked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(form, data, message):
    with pytest.raises(DetgError, match=message):
        translate_document(data, form, Job(Capitals(), "doc"))


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("a.html", '<h1 id="猫">{}</h1><script>猫</script>\n'),
        ("a.md", "- **{}**\n\n      猫\n"),
        ("a.srt", CUE + "<i>{}</i>\n"),
    ],
)
def test_the_command_knows_a_document_by_its_name(detg, fast, tmp_path, name, frame):
    (tmp_path / "line.txt").write_text("我喜欢猫。", "utf-8")
    line = detg("translate", fast, "--input", tmp_path / "line.txt").strip()
    (tmp_path / name).write_text(frame.format("我喜欢猫。"), "utf-8")
    detg("translate", fast, "--input", tmp_path / name, "--output", tmp_path / "out")
    assert line.isascii()
    assert (tmp_path / "out").read_text("utf-8") == frame.format(line)


def test_the_command_takes_a_format(detg, fast, tmp_path):
    (source := tmp_path / "a.txt").write_text('msgid "我喜欢猫。"\nmsgstr ""\n', "utf-8")
    arguments = "translate", fast, "--input", source, "--format", "po"
    (entry,) = polib.pofile(detg(*arguments))
    assert (entry.flags, entry.msgstr[:2], entry.tcomment[:6]) == (["fuzzy"], "I ", "detg: ")
    assert "are for lines, not for --format po" in detg(*arguments, "--trace", fails=True)


@pytest.mark.parametrize(
    ("form", "source", "expected"),
    [
        ("markdown", "# **tea**\n\nTea. Pot\n\n*tea.*\n", "# **TEA**\n\nTEA. POT\n\n*TEA.*\n"),
        (
            "html",
            '<td title="tea">tea <td>u.s<td>learnt',
            '<td title="TEA">TEA <td>U.S.<td>LEARNT.',
        ),
        ("html", "<p>ชา<p>(tea!)", "<p>ชา.<p>(TEA!)."),
        ("prose", "tea\n", "TEA.\n"),
        ("srt", CUE + "tea\n", CUE + "TEA.\n"),
    ],
)
def test_a_heading_or_label_gains_no_full_stop(form, source, expected):
    assert translated(form, source, Stopping()) == expected
