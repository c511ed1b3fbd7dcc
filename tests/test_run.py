import json
import re
import shutil

import pytest
import sacrebleu
from support import SAVED_AS, SMALL_RUN, SYSTEMS, sample_pairs

from fairseq_detg import Translator
from fairseq_detg.decoder.language_model import LanguageModel
from fairseq_detg.parsing.line_parser import LineParser
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.pipeline.training_config import fit_schedule, fit_training
from fairseq_detg.text.casing import Casing
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.pieces import Piece, join
from fairseq_detg.text.tree import Tree


def stages(work):
    return {path.name for path in (work / "stages").glob("[!.]*")}


def kinds(names):
    return sorted(name.split("-")[0] for name in names)


@pytest.fixture
def rerun(work, tmp_path, detg):
    """Runs `debt` again on copies of the data and the work folder. Returns the new stages."""
    shutil.copytree(SAMPLE, tmp_path / "data")
    shutil.copytree(work, tmp_path / "work", symlinks=True)

    def run(*overrides):
        before = stages(tmp_path / "work")
        places = [f"data={tmp_path}/data", f"work_dir={tmp_path}/work"]
        detg("run", *places, "system=debt", *SMALL_RUN, *overrides)
        return [kind for kind in kinds(stages(tmp_path / "work") - before) if kind != "record"]

    return run


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_sample_is_learnt(work, system):
    assert json.loads((work / "outputs" / system / "scores.json").read_bytes())["test"]["bleu"] > 45


def test_systems_share_their_common_stages(work):
    shared = ["corpus", "examples", "lm", "sets", "detg", "tagcnn", "incnn", "rules", "rules"]
    shared += ["casing", "checks", "rules", "word_order", "prefix", "negation", "unknown"]
    shared += ["word_choice", "distilling"]
    shared += ["tuning"]  # of `best` without its scorer, since its search is wider than `fast`'s
    assert kinds(stages(work)) == sorted(
        shared + len(SYSTEMS) * ["tuning", "system", "outputs", "record"]
    )


def test_a_rerun_redoes_only_what_changed(rerun, tmp_path):
    assert rerun() == []
    assert rerun("lm.order=3", "search.beam=20") == ["lm", "outputs", "system", "tuning"]
    manifest = json.loads((tmp_path / "work/systems/debt/system.json").read_bytes())
    assert manifest["search"]["beam"] == 20

    train = tmp_path / "data/train.en"
    train.write_bytes(train.read_bytes().replace(b"\n", b"\r\n"))
    assert rerun() == ["casing", "checks", "corpus"]

    (tmp_path / "data/test.en").write_text("something else entirely here\n" * 20)
    assert rerun() == ["checks", "outputs", "sets"]
    assert (
        json.loads((tmp_path / "work/outputs/debt/scores.json").read_bytes())["test"]["bleu"] == 0
    )


def test_the_stages_by_hand_give_the_same_system(rerun, work, tmp_path, detg):
    data = tmp_path / "data"
    trees, words, links = (data / f"train.{end}" for end in ("zh.conllu", "tok.en", "align.xz"))
    detg("tokenize", "--input", data / "train.en", "--output", words)
    detg("align", trees, words, "--output", links)
    assert "perplexity" in detg(
        "lm", "--input", words, "--arpa", data / "m.arpa", "--evaluate", words
    )
    assert "5,609 edges" in detg("extract", trees, words, links, tmp_path / "table")
    assert (tmp_path / "table/rules.bin").read_bytes() == (
        work / "systems/debt/rules.bin"
    ).read_bytes()

    # With all of those supplied, other settings for making them don't matter.
    rerun("lm.order=1")
    folders = tmp_path / "work", work
    assert len({(each / "outputs/debt/test.txt").read_bytes() for each in folders}) == 1
    by_hand, usual = (json.loads((f / "systems/debt/system.json").read_bytes()) for f in folders)
    del by_hand["files"]["lm.bin"], usual["files"]["lm.bin"]  # its words come in another order
    assert by_hand == usual


def test_tuning_by_hand_moves_the_output_towards_the_references(work, tmp_path, detg):
    system, trees = (
        shutil.copytree(work / "systems/debt", tmp_path / "s"),
        tmp_path / "trees",
    )
    # The test set is new to the system, but alone it is too small to tune on.
    for name, end in (("trees", "zh.conllu"), ("references", "en")):
        parts = [(SAMPLE / f"{part}.{end}").read_bytes() for part in ("dev", "test")]
        (tmp_path / name).write_bytes(b"".join(parts))
    references = [tmp_path / "references"] * 2
    wanted = references[0].read_text("utf-8").splitlines()

    def bleu():
        output = detg("translate", system, "--input", trees).splitlines()
        return sacrebleu.corpus_bleu(output, [wanted], lowercase=True).score

    before = bleu()
    detg("tune", system, trees, *references)
    assert bleu() > before


def test_more_text_feeds_the_language_model_and_the_casing(rerun, tmp_path):
    (tmp_path / "data/mono.en").write_text("We like the CAT of Zembla.\n" * 50)
    assert rerun() == ["casing", "lm", "outputs", "system", "tuning"]
    system = tmp_path / "work/systems/debt"
    assert LanguageModel.load(system / "lm.bin").encode(["zembla"]) > 0
    assert join(Casing.load(system).restore([Piece("", "a cat")])) == "A CAT"


def test_a_table_from_english_into_chinese(tmp_path, detg, monkeypatch):
    def chain(line):
        words = re.findall(r"\w+|\S", line)
        blank = ["_"] * len(words)
        return Tree(words, blank, blank, [-1, *range(len(words) - 1)], blank, line)

    monkeypatch.setattr(LineParser, "parse", lambda _, lines: list(map(chain, lines)))
    pairs = sample_pairs("train")[:300]
    write_lines(tmp_path / "cmn.txt", (f"{zh}\t{en}\tCC-BY 2.0" for zh, en in pairs))
    places = [f"data={tmp_path}/cmn.txt", f"work_dir={tmp_path}/w"]
    detg("run", *places, "source_lang=en", "target_lang=zh", "system=debt", *SMALL_RUN)
    outputs = Translator.load(tmp_path / "w/systems/debt").translate(en for _, en in pairs)
    assert sum(output == zh for output, (zh, _) in zip(outputs, pairs, strict=True)) > 100

    held_out = {" ".join(tree.words) for tree in read_trees(tmp_path / "w/data/dev.conllu")}
    trained = set(map(" ".join, AlignedCorpus.load(tmp_path / "w/data").sentences("source")))
    assert len(held_out) == 30
    assert not held_out & trained


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.zh": "一\n\n二\n", "train.en": "a\nb\n"}, "2 lines, but "),
        ({"train.zh": "一\n", "train.en": "a\n", "t.zh": "\n" + "一" * 2001}, "t.zh, line 2: "),
        (
            {"train.zh.conllu": "", "train.en": "", "dev.zh": "", "dev.en": ""},
            "dev.zh: this is not",
        ),
    ],
)
def test_bad_text_is_named_before_any_parsing(tmp_path, detg, files, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    settings = f"data={tmp_path}", f"work_dir={tmp_path}/w", "system=debt"
    assert message in detg("run", *settings, fails=True)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_config_file_stands_for_overrides(tmp_path, form):
    text = "data: 我的 $data\nwork_dir: w\nsource_lang: no\nsystem: dep2str\n"
    text += "search:\n  beam: 7  # narrow\n  pop_limit: 8\nsystem.scorers:\n  - nnjm\n"
    (tmp_path / "c.yaml").write_bytes(SAVED_AS[form](text).encode())
    overrides = ["data=我的 $data", "work_dir=w", "source_lang=no", "system=dep2str"]
    overrides += ["search.beam=7", "system.scorers=[nnjm]", "search.pop_limit=9"]
    assert load_config(overrides[-1:], tmp_path / "c.yaml") == load_config(overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nsearch:\n\tbeam: 2\n", "line 3: this is not YAML"),
        ("seed: 1\n\nseed: 2\n", "line 3: seed is set on line 1 too"),
        ("seed: 1\nsearch:\n  bean: 2\n", "line 3: bad setting"),
        ("seed=1\n", "line 1: expected settings"),
    ],
)
def test_a_bad_config_file_is_named(tmp_path, detg, text, message):
    (tmp_path / "c.yaml").write_text(text)
    assert f"c.yaml, {message}" in detg("run", "--config", tmp_path / "c.yaml", fails=True)


def test_a_folder_of_the_users_is_never_written_to(tmp_path, detg):
    data = shutil.copytree(SAMPLE, tmp_path / "data")
    before = sorted(data.iterdir())
    assert "did not make" in detg("run", f"data={data}", f"work_dir={tmp_path}", fails=True)
    assert sorted(data.iterdir()) == before


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("system=moses", "debt_detg"),
        ("search.bean=3", "bean"),
        ("search.beam=wide", "wide"),
        ("search.beam=0", "search.beam must be"),
        ("lm.order=9", "lm.order must be from 1 to 6"),
        ("lm.arpa=absent.arpa", "absent.arpa"),
        ("system.name=../x", "system.name"),
        ("system.features=[guess]", "guess"),
        ("source_lang=de", "expected train.de, train.de.conllu or train.tsv"),
        ("data=", "data=FOLDER is needed"),
        ("source=a.zh", "either data=FOLDER"),
        ("tuning.method=pro", "tuning.method must be one of"),
        ("columns=[1]", "columns must be"),
        ("parser=udpipe", "no parser named 'udpipe'"),
    ],
)
def test_bad_settings_are_named_before_any_work(tmp_path, detg, override, message):
    assert message in detg("run", f"data={SAMPLE}", f"work_dir={tmp_path}", override, fails=True)
    assert not list(tmp_path.glob("stages/*"))


def test_the_schedule_shrinks_only_for_a_small_corpus():
    config = load_config(["data=d", "work_dir=w"]).detg
    assert fit_schedule(config, 4_000_000) == config
    small = fit_schedule(config, 6400)
    assert small["dataset"]["batch_size"] == 64
    updates = 100 * config["optimization"]["max_epoch"]
    assert (
        small["optimization"]["max_update"] == small["lr_scheduler"]["total_num_update"] == updates
    )
    published = load_config(["data=d", "work_dir=w", "detg=detg_published"]).detg
    assert fit_schedule(published, 6400) == published


@pytest.mark.parametrize(("group", "factor"), [("detg", 1), ("joint_lm", 4)])
def test_no_corpus_gets_steps_that_would_saturate_a_scorer(group, factor):
    """A rate of 0.016 for 20,000 updates left inCNN no better than an n-gram model."""
    config = getattr(load_config(["data=d", "work_dir=w"]), group)
    rates = []
    for examples in (10**power for power in range(2, 9)):
        optimization = fit_schedule(config, examples)["optimization"]
        rates += optimization["lr"]
        assert rates[-1] * optimization["max_update"] ** 0.5 < 0.6
    assert rates[0] == factor * rates[-1] and rates == sorted(rates, reverse=True)
    assert fit_training(config, 100, 0, minutes=60)["optimization"]["lr"] == rates[-1:]
