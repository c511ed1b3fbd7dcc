"""Exported networks: what is in them, what loading refuses, and scorers from other packages."""

import logging
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from random import Random

import msgspec
import numpy as np
import onnx
import pytest
import torch
from networks import decoder_with
from omegaconf import OmegaConf
from support import INPUTS, Pair, build_system, corpus_of, random_pair
from test_retuning import QUICK_TUNING, REFERENCES, TREES

from fairseq_detg import Translator, _core
from fairseq_detg.decoder.scorers import SCORERS, JointScorer
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.models.architectures import build_scorer
from fairseq_detg.models.export import export
from fairseq_detg.models.joint_lm import JointConfig, JointModel, Nnjm
from fairseq_detg.models.loading import load_model
from fairseq_detg.storage import arrays_of
from fairseq_detg.tasks.sentence_dataset import SentenceDataset
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabularies

RELEASED = INPUTS / "released/0.2.0"
INPUT = INPUTS / "released/input.conllu"
NEURAL = ["best", "debt_detg", "dep2str_tagcnn_incnn"]
PAIRS = [pair for pair in (random_pair(Random(seed), 6) for seed in range(60)) if pair.links]


def scored(folder, threads=1):
    lists = Translator.load(folder).nbest(read_trees(INPUT), 2, threads)
    return [[(each.words, each.values) for each in found] for found in lists]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The released systems with their exports stored, and without the NMT model of `best`."""
    root = tmp_path_factory.mktemp("exported")
    for name in NEURAL:
        folder = SystemFolder.open(shutil.copytree(RELEASED / name, root / name))
        folder.having(replace(folder.system, rescored=0)).with_exports().save()
    return root


@pytest.fixture
def system(exported, tmp_path):
    return shutil.copytree(exported / "debt_detg", tmp_path / "s")


def test_every_kind_of_scorer_translates_without_torch_or_fairseq(exported):
    program = """
import os, sys
def check_telemetry_is_off(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(check_telemetry_is_off)
from fairseq_detg.cli import main
for system in sys.argv[2:]:
    assert main(["translate", system, "--input", sys.argv[1]]) == 0
assert not {"torch", "fairseq", "onnx"} & sys.modules.keys()
"""
    systems = [exported / name for name in reversed(NEURAL)]
    environment = {n: v for n, v in os.environ.items() if not n.startswith("ORT_")}
    done = subprocess.run(
        [sys.executable, "-c", program, INPUT, *systems],
        capture_output=True,
        encoding="utf-8",
        env=environment,
    )
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert len(lines) == 30
    for start, system in zip((0, 10), systems, strict=False):
        # The release lost the number in the first line.
        released = (RELEASED / f"{system.name}.txt").read_text("utf-8").splitlines()
        assert "five" in lines[start].split() and lines[start + 1 : start + 10] == released[1:]


@pytest.mark.parametrize("name", NEURAL)
def test_threads_change_no_score(exported, name):
    trees = [*read_trees(INPUT), *read_trees(INPUTS / "awkward.conllu"), Tree([], [], [], [], [])]

    def translated(threads, batch_size):
        decoder = Translator.load(exported / name).decoder
        return list(decoder.translate(trees, 2, threads, batch_size))

    assert translated(3, 1) == translated(1, 10)


def test_a_released_system_is_exported_in_memory_until_it_is_tuned(tmp_path, detg, caplog):
    system = shutil.copytree(RELEASED / "debt_detg", tmp_path / "s")
    caplog.set_level(logging.INFO, "fairseq_detg")
    files, before = set(system.iterdir()), scored(system)
    assert set(system.iterdir()) == files
    assert caplog.text.count("exported now") == 1

    detg("tune", system, TREES, REFERENCES, *QUICK_TUNING)
    assert scored(system) != before
    assert caplog.text.count("exported now") == 1
    (system / "system.json.kept-1").replace(system / "system.json")
    assert scored(system) == before


def test_tuning_exports_a_new_checkpoint_and_going_back_needs_the_old_one(system, detg):
    before, old = scored(system), (system / "detg.pt").read_bytes()
    state = torch.load(system / "detg.pt", weights_only=True)
    state["model"]["output.word_bias"][::2] += 1
    torch.save(state, system / "detg.pt")
    refusal = r"detg\.pt: .* run `detg tune` with --scorers detg"
    with pytest.raises(FileError, match=refusal):
        Translator.load(system)

    detg("tune", system, TREES, REFERENCES, *QUICK_TUNING, "--scorers", "detg")
    bias = Network.load(system / "detg.bin").tables["word_bias"]
    assert np.array_equal(bias, state["model"]["output.word_bias"])
    assert scored(system) != before

    # A kill between writing the export and the manifest leaves this same state.
    (system / "system.json.kept-1").replace(system / "system.json")
    with pytest.raises(FileError, match=refusal):
        Translator.load(system)
    (system / "detg.pt").write_bytes(old)
    assert scored(system) == before


def test_translating_needs_only_the_export(system):
    before = scored(system)
    (system / "detg.pt").unlink()
    assert scored(system) == before


@pytest.mark.parametrize("damage", [lambda b: b[:-200], lambda b: b[:9000] + b"?!?!" + b[9004:]])
def test_a_damaged_export_is_named(system, damage):
    (system / "detg.bin").write_bytes(damage((system / "detg.bin").read_bytes()))
    with pytest.raises(FileError, match=r"detg\.bin: the file is truncated or damaged"):
        Translator.load(system)


def test_an_export_must_fit_its_scorer_and_its_corpus(exported):
    folder = exported / "dep2str_tagcnn_incnn"
    good = Network.load(folder / "incnn.bin")
    header = msgspec.structs.replace
    faults = {
        "another corpus": replace(good, header=header(good.header, fingerprint=b"other")),
        "missing required field": replace(good, header=header(good.header, settings={})),
        "lacks 'source'": replace(good, graphs={}),
        "cannot load a graph": replace(good, graphs={"source": good.graphs["source"][:99]}),
        "'second' has the wrong shape": replace(
            good, tables={**good.tables, "second": good.tables["first"]}
        ),
    }
    for message, network in faults.items():
        with pytest.raises(FileError, match=rf"incnn\.bin: .*{message}"):
            decoder_with(folder, network)


def test_an_export_cannot_stand_in_for_another_scorers(exported, tmp_path, detg):
    system = shutil.copytree(exported / "dep2str_tagcnn_incnn", tmp_path / "s")
    (system / "tagcnn.bin").rename(system / "nnjm.bin")
    tune = ["tune", system, TREES, REFERENCES, "--scorers"]
    assert "nnjm.bin: expected a nnjm network, found tagcnn" in detg(*tune, "nnjm", fails=True)
    assert "tagcnn_dep.pt: the system needs this file" in detg(*tune, "tagcnn_dep", fails=True)


def test_an_export_cannot_take_the_name_of_a_table(system, detg, monkeypatch):
    monkeypatch.setitem(SCORERS._classes, "lm", type("Lm", (JointScorer,), {"name": "lm"}))
    message = detg("tune", system, TREES, REFERENCES, "--scorers", "lm", fails=True)
    assert "lm.bin: the scorer 'lm' needs another name" in message


def test_a_graph_cannot_read_another_file(system, tmp_path, monkeypatch):
    network = Network.load(system / "detg.bin")
    model = onnx.load_from_string(network.graphs["edges"].tobytes())
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=100)
    monkeypatch.chdir(tmp_path)
    graphs = {**network.graphs, "edges": np.fromfile(tmp_path / "m.onnx", np.uint8)}
    with pytest.raises(FileError, match="a graph refers to another file"):
        decoder_with(system, replace(network, graphs=graphs))


def test_a_model_that_fairseq_has_halved_exports_as_its_checkpoint_does(exported, tmp_path):
    folder = exported / "best"
    model = load_model(folder / "bilstm.pt", Vocabularies.load(folder)).half()
    model.make_generation_fast_()
    export(model).save(tmp_path / "bilstm.bin")
    assert (tmp_path / "bilstm.bin").read_bytes() == (folder / "bilstm.bin").read_bytes()
    assert model.from_source.weight.dtype == torch.float16


class MeanModel(JointModel):
    def __init__(self, cfg, vocabularies):
        super().__init__(cfg, vocabularies, cfg.size)
        self.location = torch.nn.Linear(cfg.size, cfg.size)  # the name of a key in ONNX

    def source_term(self, sources):
        words = self.location(self.source_embedding(sources["words"]))[sources["owners"]]
        tags = sources["tags"][..., None].to(words.dtype)
        return self.from_source((words * tags).sum(1) / tags.sum(1))


class FixedLength(MeanModel):
    def source_term(self, sources):
        return super().source_term(sources) / len(sources["words"][0])


class OtherHiddenLayer(Nnjm):
    def hidden(self, sums):
        return sums.relu()


@dataclass
class WideConfig(JointConfig):
    size: int = 24
    extra: int = 0


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds a model whose module registers it only when the scorer is looked up."""
    vocabularies = corpus_of(PAIRS, tmp_path).vocabularies
    monkeypatch.setattr(SCORERS, "_classes", dict(SCORERS._classes))
    monkeypatch.setattr(SCORERS, "_built_in", dict(SCORERS._built_in))
    monkeypatch.syspath_prepend(tmp_path)

    def build(name, model, config="None", **settings):
        (tmp_path / f"{name}.py").write_text(
            "import test_export\n"
            "from fairseq.models import register_model\n"
            "from fairseq_detg.decoder.scorers import JointScorer\n"
            f"@register_model({name!r}, dataclass={config})\n"
            f"class Model(test_export.{model}): pass\n"
            "class Scorer(JointScorer): pass\n"
        )
        SCORERS._built_in[name] = f"{name}:Scorer"
        return build_scorer(OmegaConf.create({"_name": name, **settings}), vocabularies, False)

    return build


@pytest.mark.parametrize(
    ("config", "settings", "size"),
    [("None", {}, 100), ("test_export.WideConfig", {"extra": 1}, 24)],
)
def test_another_packages_model_is_found_exported_and_searched(
    build, tmp_path, config, settings, size
):
    name = f"mean_{size}"
    model = build(name, "MeanModel", config, **settings)
    assert (model.scorer, model.source_embedding.embedding_dim) == (name, size)
    torch.nn.init.normal_(model.output_embedding, std=0.3)
    decoder = decoder_with(build_system(PAIRS, tmp_path, scorers=[name]), export(model))
    checked = 0
    for pair, (found,) in zip(PAIRS, decoder.translate(pair.tree for pair in PAIRS), strict=True):
        if {target for _, target in found.links} == set(range(len(found.words))) != set():
            arrays = arrays_of(corpus_of([Pair(pair.tree, found.words, found.links)], tmp_path))
            for column, words in (("words", pair.tree.words), ("target", found.words)):
                arrays[column] = getattr(model.vocabularies, column).encode(words)
            batch = SentenceDataset(_core.Corpus(**arrays), np.arange(1), model, False).collater(
                [0]
            )
            logits = model.logits(model.states(**batch["net_input"]))
            expected = logits.gather(1, batch["target"][:, None]).sum().item()
            assert found.values[name] == pytest.approx(expected, abs=1e-3)
            checked += 1
    assert checked > 10


@pytest.mark.parametrize(
    ("model", "output"),
    [("FixedLength", "source_terms"), ("OtherHiddenLayer", "the words' scores")],
)
def test_an_export_that_differs_from_pytorch_is_refused(build, model, output):
    built = build(model.lower(), model)
    torch.nn.init.normal_(built.output_embedding, std=0.3)
    with pytest.raises(DetgError, match=f"differs from PyTorch's in {output}"):
        export(built)
