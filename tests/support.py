"""Random corpora and other things that several test files need."""

from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

from fairseq_detg.decoder.features.word_choice import WordChoice
from fairseq_detg.decoder.features.word_order import WordOrder
from fairseq_detg.decoder.language_model import LanguageModel
from fairseq_detg.decoder.system import SearchConfig, System
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.conllu import format_tree, read_trees
from fairseq_detg.text.lines import read_lines, write_lines
from fairseq_detg.text.links import format_links
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.aligner import align
from fairseq_detg.training.corpus.building import build_corpus
from fairseq_detg.training.corpus.columns import WordColumn
from fairseq_detg.training.corpus.folder import SetFiles
from fairseq_detg.training.ngrams import estimate
from fairseq_detg.training.rules import GrammarConfig, build_grammar

INPUTS = Path(__file__).parent / "inputs"
OPEN_SEARCH = SearchConfig(beam=10**8, threshold=0, rule_limit=10**8, pop_limit=10**8)
SYSTEMS = ["debt", "debt_detg", "dep2str", "dep2str_tagcnn_incnn", "fast", "best"]
SMALL_RUN = [
    "prefix.model.size=16",
    "prefix.optimization.max_epoch=2",
    "prefix.optimization.lr=[0.02]",
    "joint_lm.model.size=20",
    "joint_lm.model.hidden_size=30",
    "joint_lm.model.top_size=20",
    "joint_lm.model.output_classes=8",
    "joint_lm.optimization.max_epoch=2",
    "joint_lm.optimization.lr=[0.02]",
    "detg.model.output_classes=8",
    "threads=1",
    "tuning.rounds=2",
    "tuning.nbest=20",
    "detg.model.size=32",
    "detg.optimization.max_epoch=2",
    "detg.optimization.lr=[0.02]",
]

# Each must read as the clean file does.
SAVED_AS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines at the end": lambda text: text + "\n \n\n",
    "trailing spaces": lambda text: text.replace("\n", " \u00a0\n"),
}


@dataclass
class Pair:
    tree: Tree
    target: list
    links: list


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def random_tree(random, size, words="abcd,"):
    """Often not projective."""
    order = random.sample(range(size), size)
    heads = [-1] * size
    for placed, node in enumerate(order[1:], 1):
        heads[node] = random.choice(order[:placed])
    forms = random.choices(words, k=size)
    upos = ["PUNCT" if form == "," else "NV"[ord(form) % 2] for form in forms]
    return Tree(forms, upos, ["_"] * size, heads, random.choices("rs", k=size))


def random_pair(random, max_size=5):
    """With reordering, and words that have no link, one or several."""
    tree = random_tree(random, random.randint(1, max_size))
    target, links = [], []
    for source in sorted(range(len(tree)), key=lambda position: position + random.gauss(0, 1)):
        if random.random() < 0.15:
            target.append("the")
        for _ in range(
            random.choices([0, 1, 2], [10 if tree.words[source] == "d" else 1, 10, 1])[0]
        ):
            links.append((source, len(target)))
            target.append(tree.words[source] + random.choice("112"))
    if target and random.random() < 0.3:
        links.append((random.randrange(len(tree)), random.randrange(len(target))))
    return Pair(tree, target, sorted(set(links)))


def corpus_of(pairs, folder):
    files = SetFiles("train", folder / "t.conllu", [], folder / "t.tok", folder / "t.align")
    write_lines(files.source, (format_tree(pair.tree) for pair in pairs))
    write_lines(files.tokenized, (" ".join(pair.target) for pair in pairs))
    write_lines(files.links, (format_links(pair.links) for pair in pairs))
    return build_corpus(files, "en", seed=1, threads=1).corpus


def aligned(sources, targets, seed=1, threads=1):
    return list(align(WordColumn(sources).finish(), WordColumn(targets).finish(), seed, threads))


def build_system(pairs, folder, search=None, grammar=None, scorers=(), name="edges", extra=()):
    """Untuned."""
    corpus = corpus_of(pairs, folder)
    corpus.vocabularies.save(folder)
    build_grammar(name, corpus, grammar or GrammarConfig(), folder)
    LanguageModel.compile(estimate(corpus.sentences("target"), 3)).save(folder / "lm.bin")
    sort = "edge" if name == "edges" else "fragment"
    features = [f"{sort}_probabilities", "phrase_probabilities", f"{sort}_counts", "language_model"]
    if name == "dep2str":
        features += ["shell_probabilities", "piece_counts"]
    if name == "spans":
        WordChoice.train(corpus, folder)
        features = ["phrase_probabilities", "rarity", "span_counts", "word_order", "word_choice"]
        features.append("language_model")
    if "word_order" in (features := [*features, *extra]):
        WordOrder.train(corpus, folder)
    System("zh", "en", name, features, list(scorers), search or SearchConfig()).save(folder)
    return folder


def sample_pairs(name):
    sources = (tree.text for tree in read_trees(SAMPLE / f"{name}.zh.conllu"))
    return list(zip(sources, read_lines(SAMPLE / f"{name}.en"), strict=True))


def write_raw_sample(folder, *names, size=None):
    folder.mkdir()
    for name in names:
        for side, language in enumerate(("zh", "en")):
            write_lines(folder / f"{name}.{language}", (p[side] for p in sample_pairs(name)[:size]))
    return folder


def printed(log, letter):
    """The last fields of one kind of fairseq's output lines, in the input's order."""
    rows = [line.split("\t") for line in log.split("\n") if line.startswith(f"{letter}-")]
    return [row[-1] for row in sorted(rows, key=lambda row: int(row[0][2:]))]
