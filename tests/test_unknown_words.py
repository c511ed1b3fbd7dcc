import json
from dataclasses import replace
from random import Random

import pytest
from support import Pair, build_system, corpus_of

from fairseq_detg import Translator
from fairseq_detg.decoder.system import System
from fairseq_detg.errors import FileError
from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.unknown.learnt_backoff import LearntBackoff
from fairseq_detg.text.unknown.model import UNKNOWN_WORDS_FILE
from fairseq_detg.training.unknown.learning import learn_unknown_words

CHINESE = """我=i 喜欢=like 汤姆=tom 坐=sits 汽车=car 火车=train 暴风=storm 风暴=storm 牛奶=milk
    奶油=milk 画画=paint 画家= 葱花=葱花 洋葱=onion 小=small 猫=cat 李斯特=list 斯坦=stan
    哈里斯=haris 马克=mark 克拉=kla 拉斯=las 尼克=nik 特里=tri 马里=mari 哈特=hat 尼斯=nis
    一号=1 号码=1"""


def tree_of(text):
    """A word may have a tag after a slash."""
    words = [word.partition("/") for word in text.split()]
    tags = [tag or "NOUN" for _, _, tag in words]
    heads = [-1, *[0] * (len(words) - 1)]
    return Tree([word for word, _, _ in words], tags, ["_"] * len(words), heads, ["r"] * len(words))


def pairs_of(entries):
    """A pair for each "source=target", with a full stop so that neither side is empty."""
    pairs = []
    for entry in entries:
        word, _, translation = entry.partition("=")
        target = [*translation.split("+")] if translation else []
        links = [*((0, at) for at in range(len(target))), (1, len(target))]
        pairs.append(Pair(tree_of(f"{word} ./PUNCT"), [*target, "."], links))
    return pairs


def backoff_of(entries, folder):
    corpus = corpus_of(pairs_of(entries), folder)
    return LearntBackoff(learn_unknown_words(corpus), corpus.vocabularies)


def written(backoff, word, upos="NOUN"):
    guess = backoff.guess(word, upos)
    return guess.text if guess else word


def made_up(count, letters, seed):
    random = Random(seed)
    return ["".join(random.choices(letters, k=6)) for _ in range(count)]


STEMS, MEANINGS = made_up(30, "bdgkaiu", 1), made_up(30, "lmprsto", 2)
KNOWN = [f"{stem}={meaning}" for stem, meaning in zip(STEMS, MEANINGS, strict=True)] * 3


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    pairs, folder = pairs_of(CHINESE.split()), tmp_path_factory.mktemp("chinese")
    build_system(pairs, folder, name="spans")
    learn_unknown_words(corpus_of(pairs, folder)).save(folder)
    replace(System.load(folder), split_unknown=True).save(folder)
    return folder


@pytest.mark.parametrize(
    ("word", "expected", "treatment"),
    [
        ("小猫", "small cat", "split"),
        ("暴雨", "storm", "guessed"),
        ("風雨", "storm", "guessed"),  # in traditional characters
        ("馬斯特", "Mast", "transliterated"),
        ("画家", "paint", "guessed"),  # it has no link
        ("葱花", "onion", "guessed"),  # its translator left it as it was
        ("马斯克/PROPN", "Mask", "transliterated"),
        ("哈斯特", "Hast", "transliterated"),  # only its characters show that it is a name
        ("小猫/PROPN", "Xiaomao", "transliterated"),
        ("汤姆坐/PROPN", "tom sits", "split"),
        ("腼腆", "Miantian", "transliterated"),
        ("句号", "Juhao", "transliterated"),  # a guess never makes up a number
    ],
)
def test_no_chinese_word_is_left_or_lost(chinese, word, expected, treatment):
    translator = Translator.load(chinese, check_tags=False)
    ((best,),) = translator.nbest([tree_of(f"我 喜欢 {word}")], 1)
    assert sorted(translator.finish(best).split()) == sorted(f"i like {expected}".split())
    assert [(each.position, each.word, each.treatment) for each in best.unknown] == [
        (2, word.partition("/")[0], treatment)
    ]


def test_each_part_of_a_full_name_is_a_word(tmp_path):
    assert backoff_of(CHINESE.split(), tmp_path).parts("汤姆·马斯克", "PROPN") == [
        (0, 2),
        (2, 3),
        (3, 6),
    ]


def test_a_third_script_is_left_alone(tmp_path):
    backoff = backoff_of(CHINESE.split(), tmp_path)
    for word in ("Москва", "ไทย", "kernel", "☃"):
        assert (backoff.guess(word, "NOUN"), backoff.parts(word, "NOUN")) == (None, [])


def test_the_commands_mark_and_count_them(chinese, tmp_path, detg, caplog):
    trees = tmp_path / "in.conllu"
    write_lines(trees, map(format_tree, map(tree_of, ["小猫 暴雨 腼腆 ☃", "我 喜欢 暴雨"])))
    arguments = [chinese, "--input", trees, "--any-tags"]
    trace = json.loads(detg("translate", *arguments, "--trace").split("\n")[0])
    treatments = {each["word"]: each["treatment"] for each in trace["unknown"]}
    assert treatments == {"小猫": "split", "暴雨": "guessed", "腼腆": "transliterated"}
    assert caplog.messages == [
        "unknown words: 0 copied, 1 transliterated, 2 guessed, 1 split; --trace marks each one"
    ]
    explanation = json.loads(detg("explain", *arguments, "--json").split("\n")[0])
    kinds = {rule["source"]: rule["kind"] for rule in explanation["rules"]}
    assert [kinds[word] for word in ("暴雨", "腼腆", "☃")] == ["guessed", "transliterated", "copy"]


def test_a_system_without_the_model_copies_and_says_so(tmp_path):
    folder = build_system(pairs_of(CHINESE.split()), tmp_path, name="spans")
    replace(System.load(folder), split_unknown=True).save(folder)
    ((best,),) = Translator.load(folder, check_tags=False).nbest([tree_of("我 暴雨")], 1)
    assert best.words == ["i", "暴雨"]
    assert [(each.word, each.treatment) for each in best.unknown] == [("暴雨", "copied")]


def test_a_model_that_has_gone_missing_is_reported(chinese, tmp_path):
    for file in chinese.iterdir():
        if file.name != UNKNOWN_WORDS_FILE:
            (tmp_path / file.name).symlink_to(file)
    with pytest.raises(FileError, match=r"unknown_words\.bin.*missing"):
        Translator.load(tmp_path)


def test_affixes_are_learnt_on_both_sides(tmp_path):
    seen = zip(STEMS[:10], MEANINGS, strict=False)
    rare = [entry for s, m in seen for entry in (f"{s}ne={m}nya", f"ng{s}={m}")]
    backoff = backoff_of([*KNOWN, *rare], tmp_path)
    stem, meaning = STEMS[20], MEANINGS[20]
    assert written(backoff, f"{stem}ne") == f"{meaning}nya"
    assert written(backoff, f"ng{stem}") == meaning
    assert written(backoff, f"{stem}xy") == f"{stem}xy"
    name = f"{stem}ne".title()
    assert written(backoff, name) == written(backoff, name, "PROPN") == name


def test_an_affix_that_means_something_is_not_dropped(tmp_path):
    rare = [f"un{stem}=not+{meaning}" for stem, meaning in zip(STEMS[:10], MEANINGS, strict=False)]
    assert backoff_of([*KNOWN, *rare], tmp_path).guess(f"un{STEMS[20]}", "ADJ") is None


def test_accents_and_changes_of_spelling_are_learnt(tmp_path):
    accented = [f"{s[0]}\u0301{s[1:]}\u0300={m}" for s, m in zip(STEMS[:5], MEANINGS, strict=False)]
    cognates = [f"{stem}dad={stem}té" for stem in made_up(5, "cfhve", 3)]
    backoff = backoff_of([*KNOWN, *accented, *cognates], tmp_path)
    assert written(backoff, STEMS[20] + "\u0302") == MEANINGS[20]
    assert written(backoff, "libertdad") == "libertté"


@pytest.mark.parametrize(("copied", "is_changed"), [(2, True), (12, False)])
def test_a_change_is_made_only_where_it_beats_copying(tmp_path, copied, is_changed):
    rare = [f"{s}s={m}" for s, m in zip(STEMS[:10], MEANINGS, strict=False)]
    rare += [f"{s}s={s}s" for s in STEMS[10 : 10 + copied]]
    rare += [f"{STEMS[0]}{s}={MEANINGS[0]}" for s in STEMS[:10]]
    rare += [f"{STEMS[1]}{s}={STEMS[1]}{s}" for s in STEMS[:copied]]
    backoff = backoff_of([*KNOWN, *rare], tmp_path)
    assert (written(backoff, f"{STEMS[25]}s") == MEANINGS[25]) == is_changed
    assert backoff.parts(STEMS[25] + STEMS[26], "NOUN") == [(0, 6), (6, 12)] * is_changed


@pytest.mark.parametrize("letters", ["bdgkaiu", "бдгкаиу", "山水火木金土日"])
def test_a_language_that_is_copied_into_itself_stays_as_it_is(tmp_path, letters):
    stems = made_up(30, letters, 4)
    rare = [stem + ending for stem in stems[:20] for ending in (letters[0], stems[0])]
    backoff = backoff_of([f"{word}={word}" for word in stems * 3 + rare], tmp_path)
    for word in (stems[25] + letters[0], stems[25] + stems[0], letters):
        assert (backoff.guess(word, "NOUN"), backoff.parts(word, "NOUN")) == (None, [])


def test_names_are_written_as_the_corpus_writes_them(tmp_path):
    sounds = dict(zip("агхмнор", ["a", "h", "kh", "m", "n", "o", "r"], strict=True))
    names = {name: "".join(map(sounds.get, name)) for name in made_up(40, list(sounds), 5)}
    backoff = backoff_of([f"{name.title()}={latin}" for name, latin in names.items()], tmp_path)
    assert written(backoff, "Гонхар") == "Honkhar"
    assert written(backoff, "Гоз-Мар") == "Hoz-Mar"  # the corpus lacks з
    backoff = backoff_of([f"{latin.title()}={name}" for name, latin in names.items()], tmp_path)
    assert written(backoff, "Honkhar") == "Гонхар"
    assert written(backoff, "Hoz") == "Hoz"  # nothing tells how to write z
