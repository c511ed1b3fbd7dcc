import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from support import SMALL_RUN, SYSTEMS, write_raw_sample
from tiny_parsers import train_spacy, train_stanza

from fairseq_detg.cli import main
from fairseq_detg.pipeline.demo import SAMPLE


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, worker_id):
    """Gives a folder that `build` has filled. All workers share it, so tests must not change it."""
    root = tmp_path_factory.getbasetemp()
    root = root if worker_id == "master" else root.parent

    def folder_of(name, build):
        folder, done = root / name, root / f"{name}.done"
        with FileLock(root / f"{name}.lock"):
            if not done.exists():
                folder.mkdir(exist_ok=True)
                done.write_text(str(build(folder) or folder), "utf-8")
        return Path(done.read_text("utf-8"))

    return folder_of


def run(data, work, *settings):
    assert main(["run", f"data={data}", f"work_dir={work}", *settings]) == 0
    return work


@pytest.fixture(scope="session")
def work(built_once):
    """A work folder with several presets trained on the sample."""

    def build(folder):
        for system in SYSTEMS:
            run(SAMPLE, folder, f"system={system}", *SMALL_RUN)

    return built_once("工作 folder", build)


@pytest.fixture(scope="session")
def data(built_once):
    """What fairseq's commands read, from the sample."""
    settings = "system=debt", "tuning.rounds=0", "threads=1"
    return built_once("sample", lambda folder: run(SAMPLE, folder, *settings)) / "data"


@pytest.fixture(scope="session")
def fast(built_once):
    """The preset with its defaults, trained on the sample."""
    return built_once("fast", lambda folder: run(SAMPLE, folder, "system=fast")) / "systems/fast"


@pytest.fixture
def system(fast, tmp_path):
    """A copy of `fast` that a test may correct."""
    return shutil.copytree(fast, tmp_path / "system")


@pytest.fixture(scope="session")
def stanza(built_once):
    return f"stanza:{built_once('stanza', train_stanza)}"


@pytest.fixture(scope="session")
def spacy(built_once):
    return f"spacy:{built_once('spacy', train_spacy)}"


@pytest.fixture(scope="session")
def raw_work(built_once, stanza):
    """Like `work`, with `debt` trained from the sample's plain text and no dev set."""

    def build(folder):
        text = write_raw_sample(folder / "text", "train", "test")
        return run(text, folder / "work", f"parser={stanza}", "system=debt", *SMALL_RUN)

    return built_once("raw", build)


@pytest.fixture
def detg(capfd):
    """Runs the command. Returns its output, or its message if it is expected to fail."""

    def run(*arguments, fails=False):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        captured = capfd.readouterr()
        assert status == int(fails), captured.err
        return captured.err if fails else captured.out

    return run
