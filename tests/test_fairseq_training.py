import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import finish_tools, run_tool, start_tool

import fairseq_detg

pytestmark = pytest.mark.slow

PACKAGE = Path(fairseq_detg.__file__).parent
DETG = "--task detg_edges --arch detg --criterion detg_nll_hinge --optimizer adadelta --lr 1"
JOINT = "--task joint_lm --arch tagcnn_dep --criterion joint_nll --optimizer sgd --lr 0.3"
SMALL = (
    "--output-classes 8 --size 16 --cpu --num-workers 0 --log-format simple --no-epoch-checkpoints"
)


def train(work, cwd, options, task=DETG):
    arguments = f"{task} {SMALL} {options}".split()
    return start_tool("fairseq-train", work / "data", *arguments, cwd=cwd)


def parameters(folder):
    import fairseq_detg.plugin  # noqa: F401

    return torch.load(folder / "checkpoint_last.pt", weights_only=True)["model"]


def test_training_learns_and_logs_its_four_parts(work, tmp_path):
    (log,) = finish_tools(train(work, tmp_path, "--batch-size 64 --max-epoch 3"))
    lines = [line for line in log.splitlines() if "valid on 'valid' subset" in line]
    first, _, last = ({k: float(v) for k, v in re.findall(r"(\w+) ([\d.]+)", s)} for s in lines)
    assert last["head_ppl"] < first["head_ppl"]
    assert last["dependent_ppl"] < first["dependent_ppl"]
    for part in ("side", "adjacency"):
        assert 50 <= last[f"{part}_majority"] == first[f"{part}_majority"] < 100
        assert 0 < last[f"{part}_accuracy"] <= 100
        assert 0 <= last[f"{part}_minority_recall"] <= 100


def test_user_dir_is_optional_and_harmless(work, tmp_path):
    options = f"--batch-size 8 --max-update 1 --user-dir fairseq_detg --save-dir {tmp_path}"
    finish_tools(
        train(work, tmp_path, f"{options}/elsewhere"),
        train(work, PACKAGE.parent, f"{options}/beside"),
    )
    torch.testing.assert_close(parameters(tmp_path / "elsewhere"), parameters(tmp_path / "beside"))


@pytest.mark.parametrize(
    "first_import",
    [
        "import fairseq_detg.models.detg",
        # As --user-dir does it where the hook is not installed.
        "import sys; sys.modules['fairseq.tasks.fairseq_detg_plugin'] = sys"
        "; import fairseq; assert 'fairseq_detg' not in sys.modules; import fairseq_detg",
    ],
)
def test_any_import_order_registers_the_plugin(first_import):
    check = "import fairseq; fairseq.tasks.get_task('detg_edges')"
    subprocess.run([sys.executable, "-c", f"{first_import}; {check}"], check=True)


def test_resuming_in_mid_epoch_is_exact(work, tmp_path):
    options = "--batch-size 500 --max-update"  # 11 updates to an epoch
    finish_tools(
        train(work, tmp_path, f"{options} 26 --save-dir whole"),
        train(work, tmp_path, f"{options} 15 --save-dir parts"),
    )
    (log,) = finish_tools(train(work, tmp_path, f"{options} 26 --save-dir parts"))
    assert "@ 15 updates" in log
    whole, parts = parameters(tmp_path / "whole"), parameters(tmp_path / "parts")
    torch.testing.assert_close(whole, parts, rtol=0, atol=0)


@pytest.mark.parametrize("task", [DETG, JOINT], ids=["detg", "joint_lm"])
def test_two_ranks_end_as_one_process_does_even_after_resuming(work, tmp_path, monkeypatch, task):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    for updates in (4, 9):
        options = (
            f"--max-tokens 500 --max-update {updates} --save-dir two --distributed-world-size 2 "
            "--distributed-no-spawn --distributed-backend gloo --ddp-backend legacy_ddp "
            f"--distributed-init-method file://{tmp_path}/meeting{updates} --distributed-rank"
        )
        logs = finish_tools(*(train(work, tmp_path, f"{options} {rank}", task) for rank in (0, 1)))
    assert "@ 4 updates" in logs[0]
    one = "--max-tokens 500 --max-update 9 --update-freq 2 --save-dir one"
    finish_tools(train(work, tmp_path, one, task))
    torch.testing.assert_close(parameters(tmp_path / "two"), parameters(tmp_path / "one"))


def test_hydra_trains_the_published_config_from_a_relative_path(work, tmp_path):
    os.symlink(work / "data", tmp_path / "data")
    run_tool(
        "fairseq-hydra-train",
        *("--config-dir", PACKAGE / "conf" / "detg", "--config-name", "detg_published"),
        *("task.data=data", "task.context_window=2", "optimization.max_update=3"),
        cwd=tmp_path,
    )
    (folder,) = tmp_path.glob("outputs/*/*/checkpoints")
    assert parameters(folder)["head_layer.weight"].shape == (300, 5 * 300)
    state = torch.load(folder / "checkpoint_last.pt", weights_only=True)
    assert state["optimizer_history"][-1]["optimizer_name"] == "Adadelta"


def test_hydra_trains_a_published_joint_model(work, tmp_path):
    (tmp_path / "data").symlink_to(work / "data")
    log = run_tool(
        "fairseq-hydra-train",
        *("--config-dir", PACKAGE / "conf" / "joint_lm", "--config-name", "joint_lm_published"),
        *("task.data=data", "model._name=incnn", "model.global_pooling=4"),
        "optimization.max_epoch=2",
        cwd=tmp_path,
    )
    first, second = map(float, re.findall(r"valid on .* abs_log_z .* ppl ([\d.]+)", log))
    assert second < first
