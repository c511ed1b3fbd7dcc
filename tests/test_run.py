import json
import shutil

import pytest
from support import SMALL_RUN, SYSTEMS

from fairseq_detg.experiment.config import load_config
from fairseq_detg.experiment.demo import SAMPLE
from fairseq_detg.experiment.training import fit_schedule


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
        return kinds(stages(tmp_path / "work") - before)

    return run


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_sample_is_learnt(work, system):
    assert json.loads((work / "outputs" / system / "scores.json").read_bytes())["test"]["bleu"] > 45


def test_systems_share_their_common_stages(work):
    shared = ["corpus", "examples", "lm", "sets", "detg", "tagcnn", "incnn", "rules", "rules"]
    assert kinds(stages(work)) == sorted(shared + len(SYSTEMS) * ["tuning", "outputs"])


def test_a_rerun_redoes_only_what_changed(rerun, tmp_path):
    assert rerun() == []
    assert rerun("lm.order=3", "search.beam=20") == ["lm", "outputs", "tuning"]
    manifest = json.loads((tmp_path / "work/systems/debt/system.json").read_bytes())
    assert manifest["search"]["beam"] == 20

    (tmp_path / "data/test.en").write_text("something else entirely here\n" * 20)
    assert rerun() == ["outputs", "sets"]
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
    for name in ("systems/debt/system.json", "outputs/debt/test.txt"):
        assert (tmp_path / "work" / name).read_bytes() == (work / name).read_bytes()


def test_tuning_by_hand_moves_the_output_towards_the_references(work, tmp_path, detg):
    system, trees = (
        shutil.copytree(work / "systems/debt", tmp_path / "s"),
        SAMPLE / "test.zh.conllu",
    )
    references = [SAMPLE / "test.en", SAMPLE / "test.en"]
    wanted = references[0].read_text("utf-8").lower().splitlines()

    def exact():
        return sum(
            map(str.__eq__, detg("translate", system, "--input", trees).splitlines(), wanted)
        )

    before = exact()
    detg("tune", system, trees, *references)
    assert exact() > before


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
        ("source_lang=de", "train.de.conllu is missing"),
        ("data=", "data=FOLDER is needed"),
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
