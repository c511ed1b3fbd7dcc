"""A system is whole or refused: when it is damaged, mixed up, or being replaced."""

import json
import os
import shutil
from itertools import count
from pathlib import Path
from random import Random

import pytest
from support import INPUTS, Pair, build_system, random_pair, random_tree

from fairseq_detg import Translator
from fairseq_detg._core import BLOCK_SIZE
from fairseq_detg.decoder.system import SearchConfig, System
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.errors import FileError
from fairseq_detg.models.checkpoints import load_checkpoint
from fairseq_detg.pipeline.publishing import publish
from fairseq_detg.pipeline.work_folder import WorkFolder
from fairseq_detg.storage import StoredFile

TREES = [random_tree(Random(seed), 4) for seed in range(5)]


def scored(folder, trees=TREES, threads=1):
    lists = Translator.load(folder, check_tags=False).nbest(trees, 2, threads, trace=True)
    return [[(each.words, each.score, each.rules) for each in found] for found in lists]


def flip(path, place):
    with path.open("r+b") as file:
        file.seek(place)
        byte = file.read(1)[0]
        file.seek(place)
        file.write(bytes([byte ^ 4]))


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """Two systems, each with a file that the other lacks."""

    def stage(seed, grammar):
        def build(folder):
            random = Random(seed)
            build_system([random_pair(random) for _ in range(40)], folder, name=grammar)
            (folder / f"{seed}.log").write_text("trained")

        return WorkFolder(tmp_path_factory.mktemp("stages")).stage("system", [], build)

    return stage(1, "spans"), stage(2, "edges"), stage(3, "spans")


@pytest.mark.parametrize(
    "name", ["vocabularies.bin", "rules.bin", "lm.bin", "order.bin", "choice.bin"]
)
def test_another_systems_file_is_refused_by_name(stages, tmp_path, name):
    folder = shutil.copytree(stages[0].folder, tmp_path / "s")
    shutil.copy(stages[2].folder / name, folder)
    with pytest.raises(FileError, match=f"s/{name}: it is damaged or from another system"):
        Translator.load(folder)
    (folder / name).unlink()
    with pytest.raises(FileError, match=f"s/{name}: the system needs this file"):
        Translator.load(folder)


def test_a_newer_file_in_a_released_system_is_refused(stages, tmp_path):
    folder = shutil.copytree(INPUTS / "released/0.2.0/debt", tmp_path / "s")
    shutil.copy(stages[1].folder / "rules.bin", folder)
    with pytest.raises(FileError, match=r"rules\.bin: it is damaged or from another system"):
        Translator.load(folder)


def test_a_flipped_bit_in_any_checkpoint_is_refused(tmp_path):
    path = shutil.copy(INPUTS / "released/0.2.0/best/bilstm.pt", tmp_path / "bilstm.pt")
    largest = max(load_checkpoint(path)["model"].values(), key=lambda tensor: tensor.numel())
    flip(path, path.read_bytes().index(largest.numpy().tobytes()))
    with pytest.raises(FileError, match=r"bilstm\.pt: the checkpoint is damaged"):
        load_checkpoint(path)


@pytest.mark.parametrize("grammar", ["edges", "dep2str", "spans"])
def test_damage_that_search_meets_is_named_and_changes_no_output(tmp_path, grammar):
    random, words = Random(1), [chr(0x4E00 + number) for number in range(60)]
    trees = [random_tree(random, 6, words) for _ in range(4000)]
    links = [(k, k) for k in range(6)]
    pairs = [Pair(t, [f"w{ord(w)}{random.choice('ab')}" for w in t.words], links) for t in trees]
    folder = build_system(pairs, tmp_path, SearchConfig(5, 0, 5, 10), name=grammar)
    expected = scored(folder, trees[:4])
    for path in (folder / name for name in ("rules.bin", "lm.bin", "order.bin", "choice.bin")):
        if not path.exists():
            continue
        whole, met_in_search = path.read_bytes(), 0
        for start in range(BLOCK_SIZE, len(whole), BLOCK_SIZE):
            # All of the block, so that any read that escapes the check changes the output.
            size = min(BLOCK_SIZE, len(whole) - 8 * (len(whole) // BLOCK_SIZE + 2) - start)
            path.write_bytes(whole[:start] + b"\1" * size + whole[start + size :])
            try:
                assert scored(folder, trees[:4], threads=2) == expected
            except FileError as error:
                assert str(error) == f"{path}: the file is truncated or damaged"
                met_in_search += loads(folder)
        path.write_bytes(whole)
        assert met_in_search, f"{path.name} is verified at the start, or never"


def loads(folder):
    try:
        return bool(Translator.load(folder))
    except FileError:
        return False


def test_weights_and_search_settings_may_be_edited(stages, tmp_path):
    folder = shutil.copytree(stages[0].folder, tmp_path / "s")
    manifest = json.loads((folder / "system.json").read_bytes())
    manifest["weights"] = dict.fromkeys(Translator.load(folder).decoder.weights, 1)
    manifest["search"]["beam"] = 3
    (folder / "system.json").write_text(f"\ufeff{json.dumps(manifest)}\r\n", "utf-8")
    decoder = Translator.load(folder).decoder
    assert (set(decoder.weights.values()), decoder.system.search.beam) == ({1}, 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 3', '"version": 4', "format has version 4, .* upgrade"),
        ('"version": 3', '"version": 1', "format has version 1, .* no longer reads"),
        ('"version": 3', '"version": 2', "there is no setting named 'files'"),
        ('"files"', '"filed"', "'files' is missing"),
        ('"beam"', '"bean"', "there is no setting named 'bean'"),
        ('"beam": 100', '"beam": "wide"', r"Expected `int`, got `str` - at `\$.search.beam`"),
        ('"weights": {}', '"weights": {"a": NaN}', "weights must be finite"),
    ],
)
def test_a_bad_manifest_is_named(stages, tmp_path, old, new, message):
    text = (stages[0].folder / "system.json").read_text()
    (tmp_path / "system.json").write_text(text.replace(old, new))
    with pytest.raises(FileError, match=rf"system\.json: .*{message}"):
        System.load(tmp_path)


def states_while_publishing(folder, stage, monkeypatch):
    """Copies of the folder as a kill before each file operation would leave it."""
    states, is_copying = [], False

    def watch(owner, name):
        operation = getattr(owner, name)

        def watched(*arguments, **options):
            nonlocal is_copying
            if not is_copying:
                is_copying = True
                states.append(shutil.copytree(folder, f"{folder}-{len(states)}"))
                is_copying = False
            return operation(*arguments, **options)

        patch.setattr(owner, name, watched)

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir", "write_text"):
            watch(Path, name)
        watch(shutil, "copyfileobj")
        watch(os, "fsync")
        publish(folder, [stage])
    return [*map(Path, states), folder]


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_kill_at_any_point_leaves_the_old_system_or_the_new(stages, tmp_path, monkeypatch):
    old, new, later = stages
    folder = publish(tmp_path / "s", [old])
    for name in ("system.json", "1.log", "notes"):
        with (folder / name).open("a") as file:
            file.write("\n")
    users = {f"{name}.kept-1": (folder / name).read_bytes() for name in ("system.json", "1.log")}
    outputs, found = [scored(old.folder), scored(new.folder)], []
    for state in states_while_publishing(folder, new, monkeypatch):
        found.append(outputs.index(scored(state)))
        # The next run clears up, whatever it publishes.
        publish(state, [later])
        assert visible(state) == {**visible(later.folder), **users, "notes": b"\n"}
        assert {path.name for path in state.glob(".*")} <= {".published", ".lock"}
    assert found == sorted(found)
    assert min(found.count(0), found.count(1)) > 10


def test_a_first_publication_that_is_killed_can_be_repeated(stages, tmp_path, monkeypatch):
    (tmp_path / "s").mkdir()
    for state in states_while_publishing(tmp_path / "s", stages[1], monkeypatch):
        assert visible(publish(state, [stages[1]])) == visible(stages[1].folder)


def test_a_replacement_during_a_load_gives_the_new_system(stages, tmp_path, monkeypatch):
    old, new, _ = stages
    expected, open_file = SystemFolder.open(new.folder).identities, StoredFile.of
    for moment in range(8):
        folder, calls = publish(tmp_path / str(moment), [old]), count()

        def replace_first(source, folder=folder, calls=calls, moment=moment):
            if next(calls) == moment:
                publish(folder, [new])
            return open_file(source)

        with monkeypatch.context() as patch:
            patch.setattr(StoredFile, "of", replace_first)
            opened = SystemFolder.open(folder)
        assert {name: (opened / name).identity for name in opened.identities} == expected


def test_an_open_system_outlives_its_replacement(stages, tmp_path):
    folder = publish(tmp_path / "s", [stages[0]])
    opened = Translator.load(folder, check_tags=False)
    publish(folder, [stages[1]])
    before = Translator.load(stages[0].folder, check_tags=False).translate(TREES)
    assert opened.translate(TREES) == before


def test_a_replaced_file_keeps_its_permissions(stages, tmp_path):
    folder = publish(tmp_path / "s", [stages[0]])
    (folder / "rules.bin").chmod(0o600)
    assert (publish(folder, [stages[1]]) / "rules.bin").stat().st_mode & 0o777 == 0o600
