import pytest
from support import SMALL_RUN, SYSTEMS, write_raw_sample
from tiny_parsers import train_spacy, train_stanza

from fairseq_detg.cli import main
from fairseq_detg.pipeline.demo import SAMPLE


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    """A work folder with several presets trained on the sample. Tests must not change it."""
    folder = tmp_path_factory.mktemp("work") / "工作 folder"
    for system in SYSTEMS:
        arguments = [f"data={SAMPLE}", f"work_dir={folder}", f"system={system}", *SMALL_RUN]
        assert main(["run", *arguments]) == 0
    return folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """What fairseq's commands read, from the sample."""
    folder = tmp_path_factory.mktemp("data")
    places = [f"data={SAMPLE}", f"work_dir={folder}"]
    assert main(["run", *places, "system=debt", "tuning.rounds=0", "threads=1"]) == 0
    return folder / "data"


@pytest.fixture(scope="session")
def stanza(tmp_path_factory):
    return f"stanza:{train_stanza(tmp_path_factory.mktemp('stanza'))}"


@pytest.fixture(scope="session")
def spacy(tmp_path_factory):
    return f"spacy:{train_spacy(tmp_path_factory.mktemp('spacy'))}"


@pytest.fixture(scope="session")
def raw_work(tmp_path_factory, stanza):
    """Like `work`, with `debt` trained from the sample's plain text and no dev set."""
    folder = tmp_path_factory.mktemp("raw")
    data = write_raw_sample(folder / "text", "train", "test")
    places = [f"data={data}", f"work_dir={folder}/work", f"parser={stanza}"]
    assert main(["run", *places, "system=debt", *SMALL_RUN]) == 0
    return folder / "work"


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
