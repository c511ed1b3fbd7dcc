import re
from pathlib import Path

import pytest
import torch
from tools import finish_tools, run_tool, start_tool

import fairseq_detg
from fairseq_detg.models.checkpoints import load_checkpoint

pytestmark = pytest.mark.slow

CONFIGS = Path(fairseq_detg.__file__).parent / "conf"
DETG = "--task detg_edges --arch detg --criterion detg_nll_hinge --optimizer adadelta --lr 1"
JOINT = "--task joint_lm --criterion joint_nll --optimizer sgd --lr 0.3 --hidden-size 16 --arch"
SMALL = "--output-classes 8 --size 16 --log-format simple --no-epoch-checkpoints"
TASKS = {
    "detg": DETG,
    "prefix": "--task prefix_lm --arch prefix --criterion prefix_nll --optimizer sgd --lr 0.01",
    **{
        n: f"{JOINT} {n}"
        for n in ("nnjm", "generic_cnn", "tagcnn", "tagcnn_dep", "incnn", "bilstm")
    },
}
# Each rank leaves its parameters, before training and after each update.
RECORD_RANKS = """
import torch
from fairseq.trainer import Trainer
step = Trainer.train_step
def recorded(self, *args):
    def record():
        values = torch.cat([p.detach().flatten().float() for p in self.get_model().parameters()])
        torch.save(values, f"rank{self.data_parallel_rank}-{self.get_num_updates()}.pt")
    record()
    log = step(self, *args)
    record()
    return log
Trainer.train_step = recorded
"""


def train(data, cwd, options, task=DETG, **more):
    cwd.mkdir(exist_ok=True)
    return start_tool("fairseq-train", data, *f"{task} {SMALL} {options}".split(), cwd=cwd, **more)


def parameters(folder):
    return load_checkpoint(folder / "checkpoint_last.pt")["model"]


def test_training_learns_and_logs_its_four_parts(data, tmp_path):
    (log,) = finish_tools(train(data, tmp_path, "--batch-size 64 --max-epoch 3 --anneal-eps"))
    lines = [line for line in log.splitlines() if "valid on 'valid' subset" in line]
    first, _, last = ({k: float(v) for k, v in re.findall(r"(\w+) ([\d.]+)", s)} for s in lines)
    assert last["head_ppl"] < first["head_ppl"]
    assert last["dependent_ppl"] < first["dependent_ppl"]
    for part in ("side", "adjacency"):
        majority = last[f"{part}_majority"]
        assert 50 <= majority == first[f"{part}_majority"] < 100
        # The right answers are those on the rarer class, and some of those on the other.
        on_minority = last[f"{part}_minority_recall"] * (100 - majority) / 100
        assert on_minority - 0.02 <= last[f"{part}_accuracy"] <= on_minority + majority + 0.02
    assert last["side_accuracy"] > last["side_majority"]


def test_resuming_in_mid_epoch_is_exact(data, tmp_path):
    options = "--batch-size 500 --max-update"  # 11 updates to an epoch
    finish_tools(
        train(data, tmp_path, f"{options} 26 --save-dir whole"),
        train(data, tmp_path, f"{options} 15 --save-dir parts"),
    )
    (log,) = finish_tools(train(data, tmp_path, f"{options} 26 --save-dir parts"))
    assert "@ 15 updates" in log
    whole, parts = parameters(tmp_path / "whole"), parameters(tmp_path / "parts")
    torch.testing.assert_close(whole, parts, rtol=0, atol=0)


def first_step(data, folder, options, task, prelude=""):
    options = f"--max-tokens 2048 --max-update 1 --disable-validation --no-save {options}"
    tool = train(data, folder, options, task, prelude=RECORD_RANKS + prelude)

    def result():
        finish_tools(tool)
        return torch.load(folder / "rank0-1.pt") - torch.load(folder / "rank0-0.pt")

    return result


@pytest.mark.parametrize("name", TASKS)
def test_the_first_step_in_mixed_precision_is_that_of_fp32(data, tmp_path, name):
    task = TASKS[name] + " --dropout 0" * (name in ("bilstm", "prefix"))
    runs = [first_step(data, tmp_path / f"run{flag}", flag, task) for flag in ("", "--amp")]
    exact, mixed = (run() for run in runs)
    assert 0 < (mixed - exact).norm() < 0.05 * exact.norm()


def test_fused_adam_works_with_fp16(data, tmp_path):
    task = f"{TASKS['nnjm']} --optimizer fused_adam --lr 0.01"
    on_cpu = "torch.cuda.current_device = lambda: None"  # fairseq keys its flat copy by this
    runs = [
        first_step(data, tmp_path / "exact", "", task),
        first_step(data, tmp_path / "half", "--fp16 --fp16-init-scale 4", task, on_cpu),
    ]
    exact, half = (run() for run in runs)
    assert torch.cosine_similarity(exact, half, 0) > 0.95


def test_training_resumes_with_mixed_precision_turned_on_and_off(data, tmp_path):
    for updates, flag in enumerate(("", "--amp", ""), 1):
        (log,) = finish_tools(
            train(data, tmp_path, f"--batch-size 8 --max-update {updates} {flag}")
        )
    assert "(epoch 1 @ 2 updates)" in log


def hydra_train(cwd, config, *overrides):
    group = "detg" if config.startswith("detg") else config.removesuffix("_published")
    options = "--config-dir", CONFIGS / group, "--config-name", config
    return run_tool("fairseq-hydra-train", *options, "task.data=data", *overrides, cwd=cwd)


def test_hydra_resumes_the_same_training_and_no_other(data, tmp_path):
    (tmp_path / "data").symlink_to(data)
    logs = [
        hydra_train(tmp_path, "detg_published", f"task.context_window={w}", f"optimization.{end}")
        for w, end in ((2, "max_update=3"), (2, "max_update=5"), (0, "max_update=1"))
    ]
    assert ["Loaded checkpoint" in log for log in logs] == [False, True, False]
    states = [load_checkpoint(path) for path in tmp_path.glob("checkpoints/*/checkpoint_last.pt")]
    found = {
        (state["model"]["head_layer.weight"].shape[1], last["optimizer_name"], last["num_updates"])
        for state in states
        for last in state["optimizer_history"][-1:]
    }
    assert found == {(5 * 300, "Adadelta", 5), (300, "Adadelta", 1)}


def test_hydra_trains_a_published_joint_model(data, tmp_path):
    (tmp_path / "data").symlink_to(data)
    settings = "model._name=incnn", "model.global_pooling=4", "optimization.max_epoch=2"
    log = hydra_train(tmp_path, "joint_lm_published", *settings)
    first, second = map(float, re.findall(r"valid on .* abs_log_z .* ppl ([\d.]+)", log))
    assert second < first
