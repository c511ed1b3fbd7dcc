import json
import shutil

import numpy as np
import pytest
from sacrebleu import BLEU
from support import SMALL_RUN, Page

from fairseq_detg.errors import DetgError
from fairseq_detg.experiments.comparison import table_rows
from fairseq_detg.experiments.tables import TABLES
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.text.lines import read_lines, write_lines

REFERENCES = list(read_lines(SAMPLE / "test.en"))


@pytest.fixture
def places(work, tmp_path):
    copy = shutil.copytree(work, tmp_path / "工作 $folder", symlinks=True)
    return [f"data={SAMPLE}", f"work_dir={copy}", *SMALL_RUN]


@pytest.mark.parametrize("table", [name for name in TABLES if name != "custom"])
def test_every_row_is_a_valid_setting_and_differs_from_the_others(table):
    rows = TABLES[table]
    configs = [load_config(["data=d", "work_dir=w", *row.overrides]) for row in rows]
    assert all(configs.count(config) == 1 for config in configs)
    first, *others = rows
    assert {row.baseline for row in others} == {first.name}


def test_a_custom_table_has_only_the_rows_that_it_is_given():
    first, second = table_rows("custom", {"a": "system=debt", "b": "system=fast 'lm.order=3'"})
    assert (first.baseline, second.baseline) == (None, "a")
    assert second.overrides == ("system=fast", "lm.order=3")
    with pytest.raises(DetgError, match="needs at least one --row"):
        table_rows("custom", {})


def test_a_table_shares_stages_and_reports_every_row(places, tmp_path, detg, caplog):
    junk = "<script>x</script> | *a* [b](c)"
    write_lines(tmp_path / "other", [junk, *REFERENCES[1:]])
    printed = detg("experiment", "detg", *places, "--seeds", 2, "--add", f"oracle={tmp_path}/other")
    assert not any(
        f"{stage}: started" in caplog.text for stage in ("corpus", "rules", "lm", "detg")
    )
    assert caplog.text.count("tuning: started") == 2

    work = tmp_path / "工作 $folder"
    folder = work / "reports/detg"
    debt, debt_detg, oracle = json.loads((folder / "report.json").read_bytes())["rows"]
    for row in (debt, debt_detg):
        lines = list(read_lines(work / "outputs" / row["name"] / "test.txt"))
        seeds = row["scores"]["bleu_by_seed"]
        assert seeds[0] == pytest.approx(
            BLEU(lowercase=True).corpus_score(lines, [REFERENCES]).score
        )
        assert row["scores"]["spread"] == pytest.approx(np.std(seeds, ddof=1))
        assert f"| {row['name']} | {np.mean(seeds):.2f} ± " in printed
    assert debt_detg["comparison"]["published"] == "+1.39"
    assert len(debt_detg["curves"]["training"]["detg"]) > 1
    assert debt_detg["record"]["config"]["system"]["scorers"] == ["detg"]
    assert "train.en" in debt_detg["record"]["input_sha256"]
    means = [np.mean(row["scores"]["bleu_by_seed"]) for row in (debt, oracle)]
    assert oracle["comparison"]["gain"] == pytest.approx(means[1] - means[0])
    assert oracle["comparison"]["examples"][-1]["output"] == junk
    assert list((work / "tensorboard").glob("detg-*/valid/events.*"))

    page = Page((folder / "report.html").read_text("utf-8"))
    assert junk in page.text
    assert "script" not in page.tags
    assert [value[:10] for name, value in page.attributes if name == "src"] == ["data:image"] * 2
    assert r"\<script\>x\</script\> \| \*a\* \[b\](c)" in (folder / "report.md").read_text("utf-8")


def test_an_outside_row_of_the_wrong_length_is_named(places, tmp_path, detg):
    write_lines(tmp_path / "test.txt", REFERENCES[1:])
    message = detg("experiment", "detg", *places, "--add", f"short={tmp_path}", fails=True)
    assert "test.txt, line 20: the file has 19 lines" in message


def test_a_row_with_another_test_set_is_refused_before_any_training(places, tmp_path, detg, caplog):
    other = shutil.copytree(SAMPLE, tmp_path / "other")
    write_lines(other / "test.en", REFERENCES[::-1])
    message = detg("experiment", "detg", *places, "--row", f"more=data={other}", fails=True)
    assert "the row more does not have the first row's test set test" in message
    assert "tuning" not in caplog.text


def test_tuning_without_random_numbers_claims_no_spread(places, tmp_path, detg):
    write_lines(tmp_path / "worse", [f"x {line[::-1]}" for line in REFERENCES])
    rows = ["--row", "a=system=fast", "--row", "b=system=fast", "--add", f"c={tmp_path}/worse"]
    assert "±" not in detg("experiment", "custom", *places, *rows)
    report = json.loads((tmp_path / "工作 $folder/reports/custom/report.json").read_bytes())
    _, same, worse = (row["comparison"] for row in report["rows"])
    for test in ("all_seeds_p", "bootstrap_p", "sign_test_p"):
        assert same[test] == 1
        assert worse[test] < 0.01


@pytest.mark.parametrize(
    "launcher", ["basic", pytest.param("submitit_local", marks=pytest.mark.slow)]
)
def test_the_variants_of_a_sweep_keep_apart(places, tmp_path, detg, launcher):
    sweep = ["system=debt", "search.beam=3,4", "tuning.rounds=0", f"hydra/launcher={launcher}"]
    detg("run", "--multirun", *places, *sweep)
    for beam in (3, 4):
        manifest = tmp_path / f"工作 $folder/systems/debt+search.beam-{beam}/system.json"
        assert json.loads(manifest.read_bytes())["search"]["beam"] == beam


def test_a_bad_sweep_is_named(places, detg):
    assert "bean" in detg("run", "--multirun", *places, "search.bean=3,4", fails=True)
    assert "search.beam must be" in detg(
        "run", "--multirun", *places, "search.beam=0,-1", fails=True
    )
