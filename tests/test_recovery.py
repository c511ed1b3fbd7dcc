"""Runs that are killed, that collide, or that find their files changed."""

import json
import os
import resource
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from support import SMALL_RUN, write_raw_sample
from tools import start_tool

from fairseq_detg.errors import FileError
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.publishing import publish
from fairseq_detg.pipeline.work_folder import WorkFolder

FILES = {"rules.bin": "rules", "tuning.json": "rounds"}
# A stage may be over before a signal from outside arrives, so the run sends its own.
DIE_ONCE_IN_EACH_STAGE = """
import os, signal
from pathlib import Path
from fairseq_detg.pipeline.work_folder import WorkFolder

def stage(self, name, inputs, build, code=(), plain=WorkFolder.stage):
    def build_and_die(folder):
        build(folder)
        if not (mark := Path("deaths", folder.stem)).exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
    return plain(self, name, inputs, build_and_die, code)

WorkFolder.stage = stage
"""


def start(*arguments, **options):
    command = [sys.executable, "-m", "fairseq_detg", "run", *SMALL_RUN, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", **options)


def contents(file):
    if file.name != "system.json":
        return file.read_bytes()
    # With MKL, the last digits of tuned weights vary from one run to the next.
    manifest = json.loads(file.read_bytes(), parse_float=lambda text: round(float(text), 6))
    manifest["files"].pop("detg.pt", None)
    return json.dumps(manifest)


def results(work):
    files = [*work.glob("systems/*/[!.]*"), *work.glob("outputs/*/[!.]*")]
    # A checkpoint and its log hold times, and a run's record holds its folder.
    files = [file for file in files if file.name != "run.json"]
    return {f.relative_to(work): contents(f) for f in files if f.suffix not in (".pt", ".log")}


def stage_of(work, files):
    def build(folder):
        for name, text in files.items():
            (folder / name).write_text(text)

    return WorkFolder(work).stage("files", [files], build)


def texts(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


@pytest.mark.slow
def test_a_run_killed_in_each_stage_ends_as_an_unbroken_one(tmp_path, spacy):
    data = write_raw_sample(tmp_path / "text", "train", "test", size=150)
    settings = [f"data={data}", f"parser={spacy}", "system=debt_detg", "check_tags=false"]
    settings += ["detg.checkpoint.save_interval_updates=5", "detg.common.log_interval=7"]
    command = ["detg", "run", *SMALL_RUN, *settings]
    unbroken = start_tool(*command, "work_dir=unbroken", cwd=tmp_path)
    (tmp_path / "deaths").mkdir()
    killed_in_training = False
    for attempt in count():
        log = tmp_path / f"log{attempt}"
        os.mkfifo(log)
        prelude = f"{DIE_ONCE_IN_EACH_STAGE}os.dup2(os.open({str(log)!r}, os.O_WRONLY), 2)"
        run = start_tool(*command, "work_dir=killed", cwd=tmp_path, prelude=prelude)
        with log.open(encoding="utf-8") as lines:
            for line in lines:
                if ": epoch" in line and not killed_in_training:
                    killed_in_training = True
                    run.kill()
                    break
            status, _ = run.finish()
        if status >= 0:
            break
    assert (status, unbroken.finish()[0], killed_in_training) == (0, 0, True)
    stages, deaths = (
        {path.name.split("-")[0] for path in (tmp_path / name).glob("[!.]*-*")}
        for name in ("unbroken/stages", "deaths")
    )
    assert deaths == stages
    assert results(tmp_path / "killed") == results(tmp_path / "unbroken")


@pytest.mark.slow
def test_two_runs_share_a_work_folder(work, tmp_path):
    places = [f"data={SAMPLE}", f"work_dir={tmp_path}"]
    runs = [start(*places, f"system={name}") for name in ("debt", "debt", "dep2str")]
    logs = "".join(run.communicate()[1] for run in runs)
    assert [run.returncode for run in runs] == [0, 0, 0], logs
    assert logs.count("corpus: started") == 1
    assert len(results(tmp_path)) > 10
    assert results(tmp_path).items() <= results(work).items()


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    run = start(f"data={SAMPLE}", f"work_dir={tmp_path}", "system=debt", preexec_fn=limit)
    log = run.communicate()[1]
    assert run.returncode == 1
    assert "corpus.bin: cannot be written: File too large" in log
    assert "Traceback" not in log


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_named(work, detg):
    options = ["--input", work / "data/test.conllu", "--output", "/dev/full"]
    message = detg("translate", work / "systems/debt", *options, fails=True)
    assert "/dev/full: cannot be written: No space left" in message


def test_a_damaged_stage_is_built_again(tmp_path):
    stage = stage_of(tmp_path, FILES)
    (stage.folder / "rules.bin").write_text("ruled")
    assert texts(stage_of(tmp_path, FILES).folder) == FILES


def test_publishing_replaces_only_its_own_files(tmp_path):
    folder = tmp_path / "system"
    publish(folder, [stage_of(tmp_path, {**FILES, "old.pt": "old"})])
    users = {"notes": "mine", "new.pt": "mine too", "tuning.json": "edited"}
    for name, text in users.items():
        (folder / name).write_text(text)
    newer = {"rules.bin": "more rules", "tuning.json": "other", "new.pt": "new"}
    publish(folder, [stage_of(tmp_path, newer)])
    kept = {"notes": "mine", "new.pt.kept-1": "mine too", "tuning.json.kept-1": "edited"}
    assert texts(folder) == {**newer, **kept}


def test_a_full_disk_leaves_what_was_published(tmp_path, monkeypatch):
    folder, newer = tmp_path / "outputs", stage_of(tmp_path, {**FILES, "rules.bin": "more"})
    publish(folder, [stage_of(tmp_path, FILES)])
    with monkeypatch.context() as patch, pytest.raises(FileError, match=r"outputs/rules\.bin"):
        patch.setattr(shutil, "copyfileobj", lambda *_: Path("/dev/full").write_text("x"))
        publish(folder, [newer])
    assert texts(folder) == FILES
    assert texts(publish(folder, [newer])) == texts(newer.folder)
