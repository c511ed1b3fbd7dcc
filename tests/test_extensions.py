"""Features, scorers and parsers from other packages."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import SMALL_RUN, sample_pairs, write_raw_sample
from tools import run_tool, start_tool

from fairseq_detg.decoder.features import Feature
from fairseq_detg.errors import DetgError
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.registry import Registry

EXAMPLE = Path(__file__).parent.parent / "examples/extension"
FEATURES = "phrase_probabilities,span_counts,language_model"
DECORATED = """
from fairseq_detg.decoder.features import RuleFeature, register_feature

@register_feature("mine")
class Mine(RuleFeature):
    initial_weights = {"mine": 0.1}

    def score(self, rules):
        return rules.word_counts == %d
"""


def refusal(*arguments, cwd):
    status, message = start_tool("detg", *arguments, cwd=cwd).finish()
    assert status == 1
    return message


@pytest.mark.slow
def test_the_example_package_installs_trains_tunes_and_translates(tmp_path):
    site, source = tmp_path / "site", shutil.copytree(EXAMPLE, tmp_path / "source")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", site, source]
    subprocess.run(pip, check=True)
    paths = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    installed = {
        "cwd": tmp_path,
        "environment": {"PYTHONPATH": paths},
        "prelude": f"import sys; sys.path.append({str(site)!r})",
    }
    data = write_raw_sample(tmp_path / "text", "train", "dev", "test")
    settings = ["system=fast", "parser=clauses", "system.scorers=[heads]"]
    settings += [f"system.features=[{FEATURES},long_rules]", f"data={data}", "work_dir=w"]
    run_tool("detg", "run", *settings, *SMALL_RUN, **installed)
    assert json.loads((tmp_path / "w/outputs/fast/scores.json").read_text())["test"]["bleu"] > 40
    manifest = json.loads((tmp_path / "w/systems/fast/system.json").read_text())
    assert manifest["weights"]["heads"] > 0
    assert manifest["weights"]["long_rules"] != 0
    parts = "feature long_rules", "scorer heads", "parser clauses"
    assert manifest["extensions"] == dict.fromkeys(parts, "detg-example")

    command = "translate", "w/systems/fast", "--input", data / "test.zh"
    lines = run_tool("detg", *command, **installed).splitlines()
    assert lines[:20] == (tmp_path / "w/outputs/fast/test.txt").read_text("utf-8").splitlines()
    assert any(reference in lines for _, reference in sample_pairs("test"))
    needed = "needs the feature 'long_rules' from 'detg-example', which is not installed"
    assert needed in refusal(*command, cwd=tmp_path)


def test_each_extension_of_the_example_is_one_short_file():
    assert max(len(f.read_text().splitlines()) for f in EXAMPLE.glob("detg_example/*.py")) < 80


@pytest.mark.slow
def test_a_user_dir_adds_a_feature_and_a_change_to_it_tunes_again(tmp_path):
    (tmp_path / "ours").mkdir()
    settings = [f"data={SAMPLE}", "work_dir=w", "system=fast", f"system.features=[{FEATURES},mine]"]
    for words in (1, 10):
        (tmp_path / "ours/__init__.py").write_text(DECORATED % words)
        run_tool("detg", "run", "--user-dir", "ours", *settings, "tuning.rounds=0", cwd=tmp_path)
    assert len([*tmp_path.glob("w/stages/tuning-*")]) == 2
    command = "translate", "w/systems/fast", "--input", "w/data/test.conllu", "--nbest", 1
    assert " mine= " in run_tool("detg", *command, "--user-dir", "ours", cwd=tmp_path)

    # Neither the folder beside it nor the name in its manifest makes a system import anything.
    shutil.copytree(tmp_path / "ours", tmp_path / "w/systems/fast/ours")
    assert "the feature 'mine' from 'ours'" in refusal(*command, cwd=tmp_path)


def test_a_name_is_taken_only_once_and_only_by_the_right_kind_of_class():
    registry = Registry("feature", Feature, {"ours": "nowhere:Nothing"})
    first = registry.register("new")(type("First", (Feature,), {}))
    for name in ("ours", "new"):
        with pytest.raises(DetgError, match=f"a feature named '{name}' already"):
            registry.register(name)(type("Second", (Feature,), {}))
    with pytest.raises(DetgError, match="must be a subclass of Feature"):
        registry.register("other")(dict)
    with pytest.raises(DetgError, match="no feature named 'os:system', only ours, new"):
        registry["os:system"]
    assert (registry["new"], first.name) == (first, "new")
