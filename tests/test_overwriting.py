"""Nothing that a command reads is overwritten, and a private file stays private."""

import os
import shutil
import stat
import subprocess
import sys

import pytest
from support import INPUTS

from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.storage.atomic import atomic_write

TRANSLATE = "translate system --input in.conllu --glossary terms.tsv --output"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(INPUTS / "released/0.2.0/debt", tmp_path / "system")
    shutil.copy(INPUTS / "released/input.conllu", tmp_path / "in.conllu")
    shutil.copy(INPUTS / "released/0.2.0/debt.txt", tmp_path / "in.en")
    shutil.copy(tmp_path / "in.en", tmp_path / "other.en")
    (tmp_path / "terms.tsv").write_text("猫\tcat\n", "utf-8")
    (tmp_path / "soft").symlink_to("in.conllu")
    os.link(tmp_path / "in.conllu", tmp_path / "hard")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def shell(command):
    return subprocess.run(f'"{sys.executable}" -m fairseq_detg {command}', shell=True).returncode


@pytest.mark.parametrize(
    "command",
    [
        *(f"{TRANSLATE} {name}" for name in ("in.conllu", "soft", "hard", "terms.tsv")),
        *(f"{TRANSLATE} system/{name}" for name in ("rules.bin", "system.json")),
        "explain system --input in.conllu --output system/../in.conllu",
        "lm --input in.en --arpa in.en",
        "lm --input in.en --evaluate other.en --arpa other.en",
        "tokenize --input in.en --output in.en",
        "align in.conllu in.en --output in.en",
        "force system in.conllu in.en other.en --output other.en",
    ],
)
def test_an_output_that_is_an_input_is_refused(folder, detg, command):
    victim = folder / command.split()[-1]
    before = victim.read_bytes()
    assert "the command also reads this file" in detg(*command.split(), fails=True)
    assert victim.read_bytes() == before


@pytest.mark.parametrize("command", ["--output in.en < in.en", "--input in.en >> in.en"])
def test_redirected_files_count(folder, command):
    assert shell(f"tokenize {command}") == 1
    assert (folder / "in.en").read_bytes() == (folder / "other.en").read_bytes()


def test_translations_may_be_kept_in_a_systems_folder(folder, detg):
    for _ in range(2):
        detg(*TRANSLATE.split(), "system/out.txt")
    assert len((folder / "system/out.txt").read_text("utf-8").splitlines()) == 10


@pytest.mark.parametrize("output", ["/dev/stdout >> log", "/dev/fd/3 3>> log"])
def test_a_log_that_the_shell_opened_is_appended_to(folder, output):
    (folder / "log").write_text("earlier\n")
    (folder / "in.en").write_text("Hello!\n")
    assert shell(f"tokenize --input in.en --output {output}") == 0
    assert (folder / "log").read_text() == "earlier\nhello !\n"


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_file_and_its_temporary_copy_keep_its_mode(tmp_path, mode):
    path = tmp_path / "private"
    path.touch()
    path.chmod(mode)
    with atomic_write(path):
        assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [mode, mode]
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_run_does_not_replace_its_own_input(data, detg):
    outputs = data.parent / "outputs/debt/test.txt"
    files = [f"source={SAMPLE}/test.zh.conllu", f"target={outputs}", f"work_dir={data.parent}"]
    assert "this run would replace the file" in detg("run", *files, "system=debt", fails=True)
