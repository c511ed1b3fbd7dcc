import json
import math
from unittest.mock import Mock

import pytest

from fairseq_detg.errors import DetgError
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.pipeline.sacrebleu_metrics import bleu_metric
from fairseq_detg.text.languages import Language
from fairseq_detg.text.moses import MosesSpacing, MosesTokenizer
from fairseq_detg.text.pieces import join


@pytest.mark.parametrize("tag", ["englsh", "zz", "", "en US", "zh-Hanz", "en-tok", "und", "../en"])
def test_what_is_no_tag_is_refused_but_a_stored_system_may_have_it(tag):
    with pytest.raises(DetgError, match="is not a language tag"):
        Language.parse(tag)
    assert MosesTokenizer(tag)("Let's go.") == ["let", "'", "s", "go", "."]


@pytest.mark.parametrize(
    ("tag", "code", "script"),
    [
        ("ZH", "zh", "Hans"),
        ("cmn_TW", "zh", "Hant"),
        ("ger", "de", "Latn"),
        ("sr", "sr", "Cyrl"),
        ("sr-Latn", "sr", "Latn"),
        ("ar-arz", "arz", "Arab"),
        ("bam", "bm", "Latn"),
        ("qaa", "qaa", None),
    ],
)
def test_codes_and_scripts(tag, code, script):
    language = Language.parse(tag)
    assert (language.code, language.script) == (code, script)


def test_which_suffixes_name_a_language():
    suffixes = ["ZH", "zh_CN", "zho", "zh-Hans", "zh-TW", "zh-Hant", "yue", "txt", "zh-en", ""]
    assert list(filter(Language.parse("zh-CN").names_same, suffixes)) == suffixes[:4]
    assert list(filter(Language.parse("zh").names_same, suffixes)) == suffixes[:6]


@pytest.mark.parametrize(
    ("tags", "line", "size"),
    [
        ("en en-US EN eng", "Let's go, Mr. Li.", 7),
        ("fr fr_CA fra", "C'est l'eau.", 5),
        ("ko ko-KR kor_Hang kr qaa", "나는 고양이를 좋아한다.", 4),
    ],
)
def test_every_spelling_of_a_tag_gives_the_same_words_and_text(tags, line, size):
    for tag in tags.split():
        words = MosesTokenizer(tag).cased(line)
        assert (len(words), join(MosesSpacing(tag)(words))) == (size, line)


@pytest.mark.parametrize(
    ("tags", "reference"),
    [
        ("zh zh-CN zho_Hant yue", "我今天很喜欢这只小猫"),
        ("ja ja-JP jpn", "わたしはねこがすきです"),
        ("th tha th_TH", "ฉันชอบแมวมาก"),
        ("lo lao", "ຂ້ອຍມັກແມວຫຼາຍ"),
        ("km khm", "ខ្ញុំចូលចិត្តឆ្មា"),
        ("my bur", "ကျွန်တော်ကြောင်ကိုကြိုက်တယ်"),
    ],
)
def test_bleu_counts_characters_where_there_are_no_spaces(tags, reference):
    # With the last character missing every n-gram matches, which leaves the brevity penalty.
    expected = 100 * math.exp(-1 / (len(reference) - 1))
    for tag in tags.split():
        score = bleu_metric(tag).corpus_score([reference[:-1]], [[reference]]).score
        assert score == pytest.approx(expected)


@pytest.mark.parametrize(
    ("tag", "code"),
    [
        *(("pt_BR", "pt"), ("eng", "en"), ("no", "nb"), ("nn", "nn"), ("sr-Latn", "sr")),
        *(("zh", "zh-hans"), ("zh-TW", "zh-hant"), ("se", "sme"), ("ku", "kmr")),
    ],
)
def test_stanza_is_asked_for_its_own_code(monkeypatch, tag, code):
    pipeline = Mock()
    pipeline.return_value.bulk_process.return_value = [Mock(text="x", sentences=[])]
    monkeypatch.setattr("stanza.Pipeline", pipeline)
    LineParser(ParserName.of("stanza"), tag).parse(["x"])
    assert pipeline.call_args.args == (code,)


def check(name, tag):
    LineParser(ParserName.of(name), tag).check()


def test_stanza_is_checked_without_its_models(tmp_path):
    with pytest.raises(DetgError, match="Stanza has no models for 'qaa'"):
        check("stanza", "qaa")
    with pytest.raises(DetgError, match=r"no resources\.json"):
        check(f"stanza:{tmp_path}", "no")
    listing = {"url": "", "no": {"alias": "nb"}, "nb": {}, "de": {}}
    (tmp_path / "resources.json").write_text(json.dumps(listing))
    (tmp_path / "nb").mkdir()
    check(f"stanza:{tmp_path}", "nor")
    with pytest.raises(DetgError, match="has no models for 'de'"):
        check(f"stanza:{tmp_path}", "de")


@pytest.mark.parametrize(("tag", "code"), [("pt_BR", "pt"), ("eng", "en"), ("no", "nb")])
def test_spacy_is_checked_without_its_models(tmp_path, tag, code):
    import spacy

    pipeline = spacy.blank(code)
    pipeline.to_disk(tmp_path)
    with pytest.raises(DetgError, match="has no dependency parser"):
        check(f"spacy:{tmp_path}", tag)
    pipeline.add_pipe("parser")
    (tmp_path / "meta.json").write_text(json.dumps(pipeline.meta))
    check(f"spacy:{tmp_path}", tag)
    with pytest.raises(DetgError, match=f"is for {code}, not de"):
        check(f"spacy:{tmp_path}", "de")
    with pytest.raises(DetgError, match="no pipeline 'en_core_web_smm'"):
        check("spacy:en_core_web_smm", tag)
