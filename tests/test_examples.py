import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import SMALL_RUN, write_raw_sample

from fairseq_detg.text.lines import read_lines
from fairseq_detg.training.corpus.folder import DataFolder

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(*command, status=0):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


@pytest.mark.slow
def test_own_corpus(tmp_path, spacy):
    data = write_raw_sample(tmp_path / "text", "train", size=100)
    files = data / "train.zh", data / "train.en", tmp_path / "w"
    output = run(EXAMPLES / "own_corpus.sh", *files, f"parser={spacy}", *SMALL_RUN)
    assert output.split("\n")[3] == "我家有五个人。"  # three translations, then the explanation
    assert output.endswith("\nJust as I say.\n")


@pytest.mark.slow
def test_fairseq_by_hand(tmp_path):
    assert run(EXAMPLES / "fairseq_by_hand.sh", tmp_path, *SMALL_RUN).count("\nD-") == 80
    assert '"nnjm":' in (tmp_path / "systems/by_hand/system.json").read_text()


@pytest.mark.slow
def test_overrides(tmp_path):
    systems = run(EXAMPLES / "overrides.sh", tmp_path, *SMALL_RUN).split()[-4:]
    assert systems == [
        "debt_3gram",
        "dep2str_mira",
        "fast+search.pop_limit-100",
        "fast+search.pop_limit-400",
    ]


def test_nist_sgml_with_four_references(tmp_path):
    def document(name, system, texts):
        segments = "".join(
            f"<p>\n<seg id={k}> {text} </seg>\n</p>\n" for k, text in enumerate(texts, 1)
        )
        return f'<DOC docid="{name}" sysid="{system}">\n{segments}</DOC>\n'

    source = document("a", "", ["甲&乙", "丙\r\n丁"]) + document("b", "", ["戊"])
    (tmp_path / "src").write_text(f"<srcset>\n{source}</srcset>\n", "gb18030")
    references = [
        document("b", k, [f"e{k}"]) + document("a", k, [f"a &amp; b{k}", "c < d&copy"])
        for k in range(4)
    ]
    (tmp_path / "ref").write_text(f"<refset>\n{''.join(references)}</refset>\n")
    command = [
        sys.executable,
        EXAMPLES / "nist.py",
        tmp_path / "src",
        tmp_path / "ref",
        tmp_path / "mt",
    ]
    assert "src: 'utf-8' codec" in run(*command, status=1)
    run(*command, "--encoding", "gb18030")
    files = DataFolder.scan(tmp_path, "zh", "en").train
    assert list(read_lines(files.source)) == ["甲&乙", "丙 丁", "戊"]
    expected = [[f"a & b{k}", "c < d&copy", f"e{k}"] for k in range(4)]
    assert [list(read_lines(path)) for path in files.translations] == expected

    (tmp_path / "ref").write_text("".join(references) + document("a", 4, ["x"]))
    assert "segment 2 of a is not in every version" in run(
        *command, "--encoding", "gb18030", status=1
    )
