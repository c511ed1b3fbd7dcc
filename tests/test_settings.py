"""`detg run` as a Hydra application. Most tests record each job's settings in place of running."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import yaml

from fairseq_detg.pipeline import launching
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.settings.overrides import for_hydra, parse

PLACES = [f"data={SAMPLE}", "work_dir=w"]
DEBT = [*PLACES, "system=debt"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", "/home/某人")


@pytest.fixture
def started(monkeypatch):
    configs = []

    def record(config):
        config.cwd = Path.cwd()
        return SimpleNamespace(execute=lambda: configs.append(config))

    monkeypatch.setattr(launching, "Run", record)
    return configs


@pytest.fixture
def jobs(detg, started):
    def run(*arguments):
        started.clear()
        detg("run", *arguments)
        return started

    return run


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["work_dir=runs/${system.name}"], "runs/debt"),
        (["work_dir=${oc.env:HOME}/工作 folder"], "/home/某人/工作 folder"),
        (["work_dir=~/w"], "/home/某人/w"),
        (["++work_dir=b"], "b"),
        (["+root=/r", "work_dir=${root}/w"], "/r/w"),
        (["work_dir=${hydra:job.name}"], "detg"),
    ],
)
def test_a_path_goes_through_hydra_and_needs_no_quotes(jobs, tmp_path, overrides, expected):
    (config,) = jobs(*DEBT, *overrides)
    assert config.work_dir == expected
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "path", ["a,b", "[a]", "lr=1 (it's $5)", "2024.10", "1e3", "true", "range(1,3)", "工作\\"]
)
def test_a_path_is_text_whatever_it_looks_like(path):
    assert parse(*for_hydra([f"work_dir={path}"], sweeping=False)).value() == path


def test_only_a_bare_comma_separates_the_paths_of_a_sweep():
    swept = parse(*for_hydra(["data=甲 1,'乙,2',${oc.env:A,b}/丙,1.10"], sweeping=True))
    paths = [parse(f"data={each}").value() for each in swept.sweep_string_iterator()]
    assert paths == ["甲 1", "乙,2", "${oc.env:A,b}/丙", "1.10"]


@pytest.mark.parametrize("unset", ["parser=null", "~parser", "parser=${oc.env:NO_PARSER,null}"])
def test_a_setting_can_be_unset(jobs, unset):
    assert jobs(*DEBT, "parser=stanza", unset)[0].parser == ""


def test_a_nested_path_can_be_deleted(jobs):
    assert jobs(*DEBT, "lm.arpa=m.arpa", "~lm.arpa")[0].lm.arpa == ""


def test_a_list_may_hold_any_words(jobs):
    (config,) = jobs(*DEBT, "grammar.open_classes=[名詞, NOUN,'a,b']")
    assert config.grammar.open_classes == ["名詞", "NOUN", "a,b"]


@pytest.mark.parametrize("mode", ["-m", "hydra.mode=MULTIRUN"])
def test_paths_are_swept_and_stay_out_of_names(jobs, tmp_path, mode):
    folders = [str(shutil.copytree(SAMPLE, tmp_path / top / "语料 1")) for top in ("one", "two")]
    configs = jobs(*DEBT, f"data={','.join(folders)}", "++work_dir=a", "work_dir=b", mode)
    assert [(c.data, c.work_dir) for c in configs] == [(folder, "b") for folder in folders]
    names = {config.system.name for config in configs}
    assert len(names) == 2
    assert {name[:-5] for name in names} == {"debt+data-语料_1"}


def test_parsers_and_presets_are_swept(jobs):
    configs = jobs(
        "-m", *PLACES, "system=debt,fast", "parser=null,stanza", "work_dir=${system.name}"
    )
    assert [(c.system.name, c.parser, c.work_dir) for c in configs] == [
        (f"{system}+parser-{parser or 'null'}", parser, system)
        for system in ("debt", "fast")
        for parser in ("", "stanza")
    ]


def test_a_file_can_hold_the_sweep(jobs):
    write({"c.yaml": "hydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n      lm.order: 2,3\n"})
    names = [config.system.name for config in jobs("--config", "c.yaml", *DEBT)]
    assert names == ["debt+lm.order-2", "debt+lm.order-3"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["-m", "search.beam=3,0"], "search.beam must be"),
        (["-m", f"data={SAMPLE},absent"], "absent"),
        (["-m", "seed=1,1"], "would both be debt+seed-1"),
        (["seed=1,2"], "add --multirun"),
        (["+search.bean=3"], "no setting search.bean, only search.beam"),
        (["+sead=3"], "no setting sead"),
        (["memory_gb=nan"], "memory_gb must be from 0.001 to"),
        (["tuning.rounds=-1"], "tuning.rounds must be from 0 to 1000"),
        (["work_dir=${nothing}"], "nothing"),
        (["target_lang=enlish"], "target_lang: 'enlish' is not a language tag"),
        (["parser=spacy:zh_core_wbe_md"], "zh_core_wbe_md"),
        (["parser=stanza:absent"], "absent"),
        (["gpus=1"], "gpus=1, but torch finds 0"),
        (["system.grammar=spans"], "edge_probabilities needs the grammar edges"),
        (["system.features=[edge_counts,span_counts]"], "only one of"),
        (["system=best", "prefix.optimization.lr=0.001"], "optimization.lr"),
        (["system=best", "-m", "prefix.optimization.max_epoch=1,one"], "max_epoch"),
        (["system=best", "prefix.model.size=30"], "multiple of 4"),
        (["minutes=-1"], "minutes"),
        (["system=best", "~prefix"], "needs the settings prefix.model"),
        (
            [f"rescoring.{name}=absent" for name in ("checkpoint", "source_spm", "target_spm")]
            + [f"rescoring.{name}=absent" for name in ("source_dict", "target_dict")],
            "absent: there is no such file",
        ),
        (["system=null"], "must be a string"),
        (["--resolve"], "need --cfg"),
        (["--config-dir", "absent"], "absent: there is no such folder"),
    ],
)
def test_no_job_starts_with_a_bad_setting(detg, started, monkeypatch, tmp_path, overrides, message):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert message in detg("run", *DEBT, *overrides, fails=True)
    assert not started
    assert not list(tmp_path.iterdir())


def test_the_printed_settings_can_be_read_back(detg, jobs):
    given = [*DEBT, "work_dir=工作/${system.name}", "source_lang=no"]
    printed = detg("run", "--cfg", "job", *given)
    assert yaml.safe_load(printed)["work_dir"] == "工作/${system.name}"
    assert detg("run", *given, "--cfg", "job", "--resolve", "-p", "tuning").count("seed: 1") == 1
    write({"c.yaml": printed})
    (expected,) = jobs(*given)
    assert jobs("--config", "c.yaml") == [expected]
    assert "system/debt" in detg("run", *given, "--info", "defaults")


OWN = {
    "conf/system/mine.yaml": "defaults: [debt, _self_]\nname: mine\n",
    "conf/common.yaml": "search:\n  beam: 7\n  pop_limit: 8\n",
    "conf/data/train.zh": "",  # this folder is no config group
}


@pytest.mark.parametrize(
    ("defaults", "beam", "flags"),
    [
        ("[common, system: mine]", 9, "--config conf/config.yaml"),
        ("[run, common, override system: mine, _self_]", 9, "--config-dir conf -cn config"),
        ("[_self_, common, system: mine]", 7, "--config conf/config.yaml"),
    ],
)
def test_a_file_may_have_a_defaults_list(jobs, defaults, beam, flags):
    import fairseq  # noqa: F401, since its schemas are named `config` and `common` too

    text = f"defaults: {defaults}\nsource_lang: no\nsearch.beam: 9\nwork_dir: 工作\n"
    write({**OWN, "conf/config.yaml": text})
    (config,) = jobs(*flags.split(), "data=d")
    assert (config.system.name, config.source_lang, config.work_dir) == ("mine", "no", "工作")
    assert (config.search.beam, config.search.pop_limit) == (beam, 8)


def test_an_error_is_blamed_on_a_line_only_if_it_comes_from_there(detg):
    write({"c.yaml": "system: debt\ndata: d\nwork_dir: w\nparser: stanza:absent\nseed: 2\n"})
    assert "c.yaml, line 4: " in detg("run", "--config", "c.yaml", fails=True)
    write({"c.yaml": "system: debt\ndata: d\nwork_dir: w\n"})
    assert "c.yaml" not in detg("run", "--config", "c.yaml", "parser=stanza:absent", fails=True)
    write({"c.yaml": "seed: 2\ndefaults:\n  - absent\n"})
    assert "c.yaml, line 2: " in detg("run", "--config", "c.yaml", *DEBT, fails=True)


def test_an_experiment_takes_the_same_settings(detg):
    write(OWN)
    arguments = ["experiment", "custom", "--row", "a=system=mine", "-cd", "conf", *PLACES]
    assert yaml.safe_load(detg(*arguments, "--cfg", "job"))["system"]["grammar"] == "edges"
    assert "only `detg run`" in detg(*arguments, "hydra.mode=MULTIRUN", fails=True)


def test_relative_paths_count_from_where_the_command_was_typed(jobs, tmp_path):
    (config,) = jobs(*DEBT, "hydra.job.chdir=true", "hydra.run.dir=记录")
    assert config.cwd / config.work_dir == tmp_path / "w"
    assert (tmp_path / "记录/.hydra/overrides.yaml").exists()


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Puts an `sbatch` on the path that keeps the script, and then does what the test says."""
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")

    def install(then):
        write({"bin/sbatch": f'#!/bin/bash\ncp "$1" {tmp_path}/submitted\n{then}\n'})
        write({"bin/srun": '#!/bin/bash\nwhile [[ $1 != *python* ]]; do shift; done\nexec "$@"\n'})
        for name in ("sbatch", "srun"):
            (tmp_path / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (
            ["-m", "system=debt,best"],
            {"gpus-per-node": "1", "cpus-per-task": "8", "mem": "16GB", "time": "1440"},
        ),
        (["system=debt"], {"gpus-per-node": None, "ntasks-per-node": "1"}),
        (["gpus=0"], {"gpus-per-node": None}),
        (
            ["-m", "gpus=4", "threads=3,5", "memory_gb=20"],
            {"gpus-per-node": "4", "cpus-per-task": "5", "mem": "28GB"},
        ),
        (
            ["hydra.launcher.timeout_min=60", "hydra.launcher.gres=gpu:a100:2"],
            {"time": "60", "gres": "gpu:a100:2", "gpus-per-node": None},
        ),
    ],
)
def test_slurm_is_asked_for_what_the_jobs_need(detg, slurm, tmp_path, overrides, expected):
    slurm("echo 'no such partition' >&2; exit 1")
    arguments = ["run", *PLACES, "hydra/launcher=submitit_slurm", *overrides]
    assert "no such partition" in detg(*arguments, fails=True)
    lines = (tmp_path / "submitted").read_text().splitlines()
    asked = dict(line[10:].partition("=")[::2] for line in lines if line.startswith("#SBATCH --"))
    assert {key: asked.get(key) for key in expected} == expected
    (saved,) = tmp_path.glob("w/sweeps/*/multirun.yaml")
    assert yaml.safe_load(saved.read_bytes())["hydra"]["launcher"]["max_num_timeout"] > 0


@pytest.mark.slow
def test_a_slurm_job_trains_a_system(slurm, tmp_path):
    job = "SLURM_JOB_ID=7 SLURM_NTASKS=1 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NODEID=0"
    slurm(f'(cd /; {job} bash "$1") >{tmp_path}/job.log 2>&1 & echo Submitted batch job 7')
    shutil.copytree(SAMPLE, tmp_path / "语料")
    write(OWN)
    settings = ["data=语料", "work_dir=工作 folder", "system=mine", "tuning.rounds=0", "threads=1"]
    hydra = ["-m", "hydra/launcher=submitit_slurm", "hydra.job.chdir=true", "-cd", "conf"]
    command = [sys.executable, "-m", "fairseq_detg", "run", *hydra, *settings]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stderr
    scores = json.loads((tmp_path / "工作 folder/outputs/mine/scores.json").read_bytes())
    assert scores["test"]["bleu"] > 30
    assert "the system is in" in (tmp_path / "job.log").read_text("utf-8")
