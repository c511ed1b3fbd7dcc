import random

import pytest
from support import Pair, build_system, corpus_of, random_tree

from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.zones import MARK, pair_marks
from fairseq_detg.training.negation.learning import learn_negation

GRAMMARS = ["spans", "edges", "dep2str"]
WORDS = {"猫": "cat", "狗": "dog", "鱼": "fish", "鸟": "bird", "不": "not"}
MARKS = {"（": "(", "）": ")", "“": '"', "”": '"', "【": "[", "】": "]", "《": '"', "》": '"'}
PAIRS = ["（）", "“”", "【】", "《》"]


def tree_of(words, generator=None):
    """With random heads and tags, which pay no heed to the marks."""
    tree = random_tree(generator or random.Random(0), len(words))
    return Tree(list(words), tree.upos, tree.xpos, tree.heads, tree.relations, "".join(words))


def random_words(generator, depth=2):
    words = []
    for _ in range(generator.randint(depth // 2, 3)):
        if depth and generator.random() < 0.3:
            opening, closing = generator.choice(PAIRS)
            words += [opening, *random_words(generator, depth - 1), closing]
        else:
            words.append(generator.choice("猫狗鱼鸟猫狗鱼鸟不"))
    return words


def careless_pair(generator):
    """Its translator drops, adds and moves marks and negators, and its aligner errs too."""
    words, target, links = random_words(generator), [], []
    for at in sorted(range(len(words)), key=lambda at: at + generator.gauss(0, 0.8)):
        if generator.random() < 0.03:
            links.append((at, len(target)))
            target.append(generator.choice(["not", "(", '"']))
        if generator.random() < 0.95:
            links += [(at, len(target))] * (generator.random() < 0.75)
            target.append((WORDS | MARKS)[words[at]])
    return Pair(tree_of(words, generator), target or ["cat"], sorted(links))


def guarded_decoder(pairs, folder, grammar):
    build_system(pairs, folder, name=grammar)
    learn_negation(corpus_of(pairs, folder), "zh", "en").save(folder)
    System.load(folder).save(folder)
    return TreeDecoder(folder)


@pytest.fixture(scope="module", params=GRAMMARS)
def careless(request, tmp_path_factory):
    generator = random.Random(1)
    pairs = [careless_pair(generator) for _ in range(600)]
    return guarded_decoder(pairs, tmp_path_factory.mktemp("careless"), request.param)


def under_random_weights(decoder, seed):
    generator = random.Random(seed)
    for _ in range(80):
        (sentence,) = decoder.prepare([tree_of(random_words(generator), generator)])
        weights = [generator.uniform(-1, 1) for _ in decoder.weights]
        for found in decoder.search(sentence, 5, weights):
            yield sentence.source.tree.words, found


def test_no_weights_drop_or_invent_a_negation(careless):
    for words, found in under_random_weights(careless, 2):
        assert found.words.count("not") == words.count("不"), (words, found.words)


def test_no_weights_move_a_word_across_a_mark(careless):
    for words, found in under_random_weights(careless, 3):
        written = [word for word in found.words if word in MARKS.values()]
        assert sorted(written) == sorted(MARKS[word] for word in words if word in MARKS)
        places = {s: t for s, t in found.links if found.words[t] == MARKS.get(words[s])}
        opened = []
        for at, word in enumerate(words):
            if word in "（“【《":
                opened.append(at)
            elif word in MARKS:
                first = opened.pop()
                assert places[first] < places[at]
                for source, target in found.links:
                    if source not in (first, at):
                        is_inside = places[first] < target < places[at]
                        assert is_inside == (first < source < at), (words, found.words)


def test_what_is_stuck_to_a_mark_or_has_no_partner_keeps_it(careless):
    for words, marks in ((["猫", "（狗", "鱼）"], "()"), (["猫", "）", "狗"], ")")):
        ((found,),) = careless.translate([tree_of(words)])
        assert "".join(word for word in found.words if word in MARKS.values()) == marks


@pytest.mark.parametrize(
    ("text", "contents"),
    [
        ("a (b [c] d) e", ["c", "b [c] d"]),
        ("1) a (b", []),
        ("(a [b) c]", ["a [b"]),
        ("他说：“她说‘好’。”（完)", ["好", "她说‘好’。", "完"]),
        ("「一」和《二》", ["一", "二"]),
        ("„so“ und »so nicht« et « non »", ["so", "so nicht", " non "]),
        ("don't take the boys' toys, l’eau or rock 'n roll", []),
        ("he said 'it's fine' twice", ["it's fine"]),
        ('a 5" nail and a 6" nail', []),
        ('"a 5" nail" and "Route 66"', ['a 5" nail', "Route 66"]),
        ('he said " yes " .', [" yes "]),
        ('ends here." Then "more"', ["more"]),
    ],
)
def test_marks_pair_as_a_reader_pairs_them(text, contents):
    zones = pair_marks(text, [found.start() for found in MARK.finditer(text)])
    assert [text[first + 1 : last] for first, last in zones] == contents


def linked_pairs(*rows):
    """Each source word is written with the words that it is linked to, as in "a:x+y"."""
    pairs = []
    for count, row in rows:
        words, target, links = [], [], []
        for at, (word, written) in enumerate(item.split(":") for item in row.split()):
            words.append(word)
            for each in filter(None, written.split("+")):
                links.append((at, len(target)))
                target.append(each)
        size = len(words)
        heads = [size - 1] * (size - 1) + [-1]
        tree = Tree(words, ["X"] * size, ["_"] * size, heads, ["dep"] * size, "".join(words))
        pairs += [Pair(tree, target, links)] * count
    return pairs


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_real_translations_need_no_negator_and_unknown_words_keep_theirs(tmp_path, grammar):
    pairs = linked_pairs(
        (30, "猫:cat 不:not 吃:eats"),
        (9, "猫:cat 吃:eats"),
        (5, "错:wrong"),
        (5, "不同:different"),
        (2, "同意:agree"),
        (3, "是:is 不: 是:"),
        (4, "不: 吃:eats"),
        (12, "永远:never 不: 吃:eats"),
        (4, "永远:always 吃:eats"),
        (1, "不:do"),
        *((1, f"不{word}:not+{word}") for word in "去来看"),
    )
    pairs += [Pair(linked_pairs((1, "不: 错:"))[0].tree, ["good"], [(0, 0), (1, 0)])] * 4
    decoder = guarded_decoder(pairs, tmp_path, grammar)

    def translations(*words):
        (sentence,) = decoder.prepare([linked_pairs((1, ": ".join(words) + ":"))[0].tree])
        return [found.words for found in decoder.search(sentence, 100)]

    if grammar != "dep2str":  # which has no rule for two words that are linked to one
        assert ["good"] in translations("不", "错")
    assert ["wrong"] not in translations("不", "错")
    assert translations("不同") == [["different"]]
    assert ["never", "eats"] in translations("永远", "不", "吃")
    assert all("never" in w and "not" not in w for w in translations("永远", "不", "吃"))
    assert all("never" not in words for words in translations("永远", "吃"))
    assert any("not" not in words for words in translations("是", "不", "是"))
    for words in (["不", "吃"], ["不猫"], ["不同", "意"], ["勿", "吃"], ["猫勿"]):
        assert all("not" in found for found in translations(*words)), words


def negators(pairs, folder, source_lang, target_lang):
    corpus = corpus_of(pairs, folder)
    model, known = learn_negation(corpus, source_lang, target_lang), corpus.vocabularies
    source = {known.words.words[row[0]] for row in model.required}
    return source, {known.target.words[word] for word in model.negators}


def test_one_language_s_negators_find_the_other_s(tmp_path):
    pairs = linked_pairs((9, "aku:i ora:not turu:sleep"), (9, "aku:i turu:sleep"))
    assert negators(pairs, tmp_path, "jv", "en") == ({"ora"}, {"not"})
    assert negators(pairs, tmp_path, "jv", "qaa") == (set(), set())
    pairs = linked_pairs((9, "i:aku not:ora sleep:turu"), (9, "i:aku sleep:turu"))
    assert negators(pairs, tmp_path, "en", "jv") == ({"not"}, {"ora"})


def test_two_words_may_make_one_negation(tmp_path):
    pairs = linked_pairs((9, "je:i ne: dors:sleep pas:not"), (9, "je:i dors:sleep"))
    assert negators(pairs, tmp_path, "fr", "en") == ({"pas"}, {"not"})
    pairs = linked_pairs((9, "i:je do:ne sleep:dors not:pas"), (20, "i:je do: sleep:dors"))
    assert negators(pairs, tmp_path, "en", "fr") == ({"not"}, {"pas"})
