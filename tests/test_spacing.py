import random
import subprocess
import sys

import pytest

from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.gaps import NO_SOURCE, WrittenSource
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.pieces import join
from fairseq_detg.text.spacing import Spacing
from fairseq_detg.text.tokenizer import Tokenizer
from fairseq_detg.text.tokens import split_tokens
from fairseq_detg.text.tree import ROOT, Tree
from fairseq_detg.training.corpus.written import WrittenPair
from fairseq_detg.training.spacing import learn_spacing
from fairseq_detg.translator import Translator


def learn(rows):
    pairs = [WrittenPair(NO_SOURCE, words, [], line) for words, line in rows]
    return learn_spacing(pairs, LetterCase())


def flat_tree(line):
    words = split_tokens(line)
    tags = ["NOUN" if word.isalnum() else "PUNCT" for word in words]
    return Tree(words, tags, tags, [ROOT, *range(len(words) - 1)], ["dep"] * len(words), line)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (["il dit\xa0: «\xa0l’eau, l’or et l’ami\xa0?\xa0»", "un ami."], "«\xa0l’île\xa0?\xa0»"),
        (["er sagt: „ja“, und sie „nein“."], "„gut“, sagt sie."),
        (["»ja«, sagde han, »nej«."], "hun sagde »godt«."),
        (["ali'ye, rize'ye, ece'ye %5 ver.", "ali"], "bora'ye %20 ver."),
        (["यह ठीक है। वह (घर) है।"], "घर (यह) है।"),
        (["我有3个“苹果”。"], "他有20个“梨”。"),
        (["我有 3 个苹果。"], "他有 20 个梨。"),
        (["at 10:30 he said: go."], "she said: at 9:15."),
        (["o‘g‘il, o‘g‘il va san’at, san’at."], "san’at va o‘g‘il."),
        (["“a” b", '"a" b', "“a b", 'a b"', "“b” a", 'b a"'], "“c” d"),
    ],
)
def test_a_line_comes_out_as_the_corpus_would_write_it(tmp_path, text, line):
    tokenizer = Tokenizer.learn(text, LetterCase())
    learn((tokenizer(each), each) for each in 10 * text).save(tmp_path)
    assert join(Spacing.load(tmp_path)(tokenizer(line))) == line


def test_words_from_moses_are_matched_to_the_raw_line():
    words = ["&quot;", "it", "&apos;s", "x", "@-@", "ray", "...", "&quot;", "&amp;", "so"]
    spacing = learn(10 * [(words, "“It’s X-ray…” & so"), (["other", "words"], "No match.")])
    assert join(spacing(words)) == "“it’s x-ray…” & so"


def test_tokenized_text_gives_the_spacing_of_most_languages():
    line = 'he said : " i don \'t ( yet ) owe $ 5 , or 3 % . "'
    expected = 'he said: "i don\'t (yet) owe $5, or 3%."'
    assert join(learn(10 * [(line.split(), line)])(line.split())) == expected


def test_no_words_and_blank_words():
    assert Spacing()([]) == []
    assert join(Spacing()(["a", " ", "b", " ", "."])) == "a b."


def test_the_source_says_whether_a_lone_quotation_mark_opens():
    for line in ('a "b c', 'a" b c'):
        tree = flat_tree(line)
        assert join(Spacing()(tree.words, WrittenSource.of(tree))) == line


@pytest.mark.parametrize("follows", [True, False])
def test_the_sources_spaces_are_followed_only_if_the_corpus_does_so(follows):
    generator = random.Random(0)

    def pair():
        text = "".join(generator.choice("กขคง") + generator.choice(["", "", " "]) for _ in range(8))
        tree = flat_tree(text.strip())
        line = tree.text if follows else "".join(tree.words)
        return WrittenPair(WrittenSource.of(tree), tree.words, [(k, k) for k in range(8)], line)

    spacing = learn_spacing([pair() for _ in range(30)], LetterCase())
    for new in (pair() for _ in range(10)):
        assert join(spacing(new.words, new.source, new.links)) == new.line


def test_a_trained_system_writes_as_its_corpus_does(tmp_path, detg):
    generator = random.Random(0)
    lexicon = {"water": "l’eau", "gold": "l’or", "friend": "l’ami", "sees": "voit", "pal": "ami"}
    data = tmp_path / "data"
    data.mkdir()
    rows = [generator.choices(list(lexicon), k=5) for _ in range(200)]
    sources = ['{} {} "{} {}" {}?'.format(*row) for row in rows]
    frame = "{} {} «\xa0{} {}\xa0» {}\xa0?"
    write_lines(data / "train.en.conllu", (format_tree(flat_tree(line)) for line in sources))
    write_lines(data / "train.fr", (frame.format(*map(lexicon.get, r)).capitalize() for r in rows))
    settings = "source_lang=en target_lang=fr system=fast threads=1 tuning.rounds=1"
    detg("run", f"data={data}", f"work_dir={tmp_path / 'work'}", *settings.split())

    system = tmp_path / "work/systems/fast"
    translator = Translator.load(system, glossary={"Nile": "le Nil bleu"})
    ((best,),) = translator.nbest([flat_tree('gold sees "water Nile" McKay？')], 1)
    assert translator.finish(best) == "L’or voit «\xa0l’eau le Nil bleu\xa0» McKay\xa0?"

    write_lines(tmp_path / "new.fr", ["L’île\xa0?"])
    assert detg("tokenize", "--system", system, "--input", tmp_path / "new.fr") == "l' île ?\n"

    script = (
        "import sys; from fairseq_detg import Translator; "
        "Translator.load(sys.argv[1]).decoder.encoder.target_text.tokenizer; "
        "sys.exit('sacremoses' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, system], check=True)
