import pytest
from support import SMALL_RUN, SYSTEMS

from fairseq_detg.cli import main
from fairseq_detg.experiment.demo import SAMPLE


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    """A work folder with several presets trained on the sample. Tests must not change it."""
    folder = tmp_path_factory.mktemp("work") / "工作 folder"
    for system in SYSTEMS:
        arguments = [f"data={SAMPLE}", f"work_dir={folder}", f"system={system}", *SMALL_RUN]
        assert main(["run", *arguments]) == 0
    return folder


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
