"""A program that uses none of our tasks behaves as if we were not installed."""

import shutil
from pathlib import Path

import pytest
from support import INPUTS
from test_fairseq_training import train
from tools import finish_tools, run_tool, start_tool

import fairseq_detg

pytestmark = pytest.mark.slow

CLONE = Path(fairseq_detg.__file__).parent.parent
OWN_NAMES = """
from fairseq import models, optim, tasks
@models.register_model("bilstm")
class Model(models.BaseFairseqModel): pass
models.register_model_architecture("bilstm", "bilstm")(lambda args: None)
@optim.register_optimizer("fused_adam")
class Optimizer(optim.FairseqOptimizer): pass
@tasks.register_task("joint_lm")
class Task(tasks.FairseqTask):
    @classmethod
    def setup_task(cls, cfg): raise SystemExit("the program's own task")
assert (Model.__name__, Task.__name__) == ("Model", "Task")
"""
UNCHANGED = """
import argparse, sys, torch, fairseq
assert sys.excepthook is sys.__excepthook__
assert fairseq.file_io.PathManager.copy.__module__ == "fairseq.file_io"
assert argparse.Namespace not in torch.serialization.get_safe_globals()
assert "adadelta" not in fairseq.optim.OPTIMIZER_DATACLASS_REGISTRY
assert "detg" not in fairseq.models.MODEL_REGISTRY
"""


def run_python(code, cwd):
    run_tool("fairseq-train", cwd=cwd, prelude=f"{code}\nraise SystemExit")


def test_importing_fairseq_imports_nothing_of_ours(tmp_path):
    run_python(f"{UNCHANGED}\nassert 'fairseq_detg' not in sys.modules\n{OWN_NAMES}", tmp_path)


def test_translating_changes_nothing_in_fairseq(tmp_path):
    system = shutil.copytree(INPUTS / "released/0.2.0/best", tmp_path / "best")
    load = f"import fairseq_detg; fairseq_detg.Translator.load({str(system)!r})"
    run_python(f"{OWN_NAMES}\n{load}\n{UNCHANGED}", tmp_path)


@pytest.mark.parametrize("name", ["mine", "fairseq_detg"])
def test_a_user_dir_is_honoured_and_its_names_win(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "__init__.py").write_text(OWN_NAMES)
    options = (
        f"--task joint_lm --arch bilstm --optimizer fused_adam --batch-size 1 --user-dir {name}"
    )
    status, log = start_tool("fairseq-train", *options.split(), cwd=tmp_path).finish()
    assert (status, log.splitlines()[-1]) == (1, "the program's own task")


def test_our_task_trains_beside_a_programs_own_names(data, tmp_path):
    finish_tools(train(data, tmp_path, "--batch-size 8 --max-update 1", prelude=OWN_NAMES))
    # A checkpoint names its task, which is enough for fairseq's Python API.
    load = "fairseq.checkpoint_utils.load_model_ensemble(['checkpoints/checkpoint_last.pt'])"
    run_python(f"import fairseq\nassert {load}[0][0].scorer == 'detg'", tmp_path)


def test_user_dir_loads_the_plugin_where_the_hook_is_missing(data, tmp_path):
    unhook = "import fairseq; fairseq.tasks.fairseq_detg_plugin._TASKS = ()"
    options = f"--batch-size 8 --max-update 1 --user-dir {CLONE}/fairseq_detg"
    finish_tools(train(data, tmp_path, options, prelude=unhook))
    assert (tmp_path / "checkpoints/checkpoint_last.pt").exists()
