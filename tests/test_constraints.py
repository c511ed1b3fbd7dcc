import random
import tracemalloc
from dataclasses import replace

import pytest
from support import SAVED_AS, SYSTEMS, random_tree

from fairseq_detg import Translator
from fairseq_detg.errors import FileError
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.conllu import format_tree, parse_trees, read_trees
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.constraints.source import Constraint, resegment
from fairseq_detg.text.tree import Tree

DEV = list(read_trees(SAMPLE / "dev.zh.conllu"))


def chain(words):
    """A slash stands between two words, and a space is the text's own."""
    forms = words.replace(" ", "/").split("/")
    size = len(forms)
    heads = [-1, *range(size - 1)]
    return Tree(
        forms, ["NOUN"] * size, ["NN"] * size, heads, ["dep"] * size, words.replace("/", "")
    )


@pytest.fixture(scope="module", params=SYSTEMS)
def system(request, work):
    return work / "systems" / request.param


def test_resegmenting_keeps_the_text_and_leaves_a_tree():
    generator = random.Random(1)
    for _ in range(300):
        shape = random_tree(generator, generator.randint(1, 8))
        words = [word * generator.randint(1, 3) for word in shape.words]
        tree = Tree(words, shape.upos, shape.xpos, shape.heads, shape.relations, "".join(words))
        text, places = tree.layout()
        edges = sorted(generator.choices(range(len(text) + 1), k=6))
        spans = [span for span in zip(edges[::2], edges[1::2], strict=True) if span[0] < span[1]]
        fixed = {span: Constraint(text[slice(*span)], "glossary") for span in spans}
        source = resegment(tree, text, places, fixed)
        assert "".join(source.tree.words) == text
        assert [source.tree.words[k] for k in source.constraints] == [
            w.text for w in fixed.values()
        ]
        assert {word for origin in source.origins for word in origin} == set(range(len(tree)))
        # The reader refuses a cycle, and would relabel a second root.
        assert list(parse_trees(format_tree(source.tree).split("\n"), "")) == [source.tree]


def test_names_and_numbers_come_through_however_they_were_cut(system):
    tree = chain("我/用Micros/of/t Word/买/３/,/０００/./５/个/iPhone/。")
    (output,) = Translator.load(system).translate([tree])
    assert all(part in output for part in ("Microsoft Word", "3,000.5", "iPhone"))
    ((best,),) = Translator.load(system).nbest([tree], 1)
    linked = {tree.words[source] for source, at in best.links if best.words[at] == "Microsoft"}
    assert linked == {"用Micros", "of", "t", "Word"}


@pytest.mark.parametrize("wanted", ["the Cat", "is", "Zx-9, Inc.", "a b c d e f g h i j"])
def test_every_term_is_honoured_in_every_candidate(system, wanted):
    generator, terms = random.Random(wanted), {}
    for tree in DEV[:30]:
        first = generator.randrange(len(tree))
        terms["".join(tree.words[first : first + generator.randint(1, 3)])] = wanted
    translator = Translator.load(system, glossary=terms)
    for candidates in translator.nbest(DEV[:30], 20):
        counts = {sum(kept.reason == "glossary" for kept in found.kept) for found in candidates}
        assert len(counts) == 1
        assert all(translator.finish(c).count(wanted[1:]) >= min(counts) > 0 for c in candidates)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("我/喜欢/机器/翻译", ["MT"]),
        ("机器/和/猫", ["engine", "Felix"]),
        ("熊猫", []),
        ("1./3/个/和/3/个", ["three"]),
        ("机器/翻译器", ["engine"]),
        ("机器翻/译器", ["MT"]),
        ("ｔｅｄ/和/TEDx/和/www./ted/.com", ["Ted Talks"]),
    ],
)
def test_which_terms_apply(work, words, expected):
    terms = {"机器 翻译": "MT", "机器": "engine", "猫": "Felix", "TED": "Ted Talks", "3个": "three"}
    ((best,),) = Translator.load(work / "systems/debt", glossary=terms).nbest([chain(words)], 1)
    assert sorted(k.text for k in best.kept if k.reason == "glossary") == sorted(expected)


@pytest.mark.parametrize("name", ["debt", "dep2str", "fast"])
def test_any_words_give_one_line_with_every_constraint(work, name):
    generator = random.Random(name)
    parts = [
        *"我喜欢猫万月第的 ，。（）35Ａaǂİß-.'\"<&|%😀\u200b\u0301",
        "电脑",
        "http://x.y/",
        "@-@",
    ]
    glossary = {"猫": "-", "喜欢猫": 'ǂ "x"', "a3": "甲", "。": "<b>"}
    translator = Translator.load(work / "systems" / name, glossary=glossary, check_tags=False)
    for _ in range(400):
        tree = random_tree(generator, generator.randint(1, 7))
        tree.words[:] = (
            "".join(generator.choices(parts, k=generator.randint(1, 3))) for _ in tree.words
        )
        if len(tree) > 1 and generator.random() < 0.2:
            tree.contractions[0] = 2, "".join(generator.choices(parts[:8], k=3))
        text = generator.choice(["", "".join(tree.words)])
        (read,) = parse_trees(format_tree(replace(tree, text=text)).split("\n"), "")
        ((best,),) = translator.nbest([read], 1, trace=True)
        output = translator.finish(best)
        assert "\n" not in output
        fixed = (kept.text for kept in best.kept if kept.reason != "unknown")
        assert all(text in output or text[0].title() + text[1:] in output for text in fixed)


def test_a_term_may_hold_a_contraction(work):
    tree = Tree(["zu", "dem", "Beispiel"], ["X"] * 3, ["_"] * 3, [2, 2, -1], ["dep"] * 3)
    tree.contractions[0] = 2, "zum"
    (stored,) = parse_trees(format_tree(tree).split("\n"), "")
    translator = Translator.load(work / "systems/debt", glossary={"Zum Beispiel": "for example"})
    assert translator.translate([stored]) == ["For example"]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_glossary_file(tmp_path, form):
    text = "Chinese\tEnglish\n# pets\n猫\tcat\ta note\n\t\n 狗 \tdog\n猫\tcat\n"
    (tmp_path / "g").write_bytes(SAVED_AS[form](text).encode())
    found = Glossary.read(tmp_path / "g", ("zh", "en")).find("Chinese猫狗# pets")
    assert [(place, constraint.text) for place, constraint in found] == [
        ((7, 8), "cat"),
        ((8, 9), "dog"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("猫\tcat\n狗 dog\n", "line 2: '狗 dog' stands alone"),
        ('猫\tcat\n狗\t"big\tdog"\n', "line 2: expected 2 columns, found 3"),
        ("猫\tcat\n\n猫\tkitty\n", "line 3: '猫' has two translations"),
    ],
)
def test_a_doubtful_glossary_is_refused(tmp_path, text, message):
    (tmp_path / "g").write_text(text, "utf-8")
    with pytest.raises(FileError, match=message):
        Glossary.read(tmp_path / "g", ("zh", "en"))


def test_long_terms_take_memory_in_proportion():
    generator = random.Random(1)
    terms = ["".join(generator.choices("我喜欢猫和狗", k=500)) for _ in range(30)]
    tracemalloc.start()
    found = list(Glossary(dict.fromkeys(terms, "x")).find(f"他{terms[7]}。"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [place for place, _ in found] == [(1, 501)]
    assert peak < 100 * sum(map(len, terms))
