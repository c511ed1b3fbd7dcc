import pytest
from support import Pair, build_system

from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.sets import HeldOutSet
from fairseq_detg.training.tuning.rounds import TuningConfig
from fairseq_detg.training.tuning.system import tune_system


def flat(line):
    words = line.split()
    size = len(words)
    return Tree(words, ["X"] * size, ["_"] * size, [-1] + [0] * (size - 1), ["dep"] * size, line)


@pytest.mark.parametrize("is_supplied", [False, True])
def test_a_perfect_translation_with_an_address_scores_100_in_tuning(tmp_path, is_supplied):
    pair = Pair(flat("lihat halaman ini"), ["see", "page", "here"], [(0, 0), (1, 1), (2, 2)])
    folder = SystemFolder.open(build_system([pair] * 3, tmp_path, name="spans"))
    address = "https://example.org/Docs/a?b=1"
    trees, references = [flat(f"lihat halaman ini {address}")], [f"See page here {address}"]
    dev = HeldOutSet("dev", trees, [references], references if is_supplied else None)
    dev = dev.tokenized(folder.target_text().tokenizer)
    _, history = tune_system(folder, dev, tmp_path / "dev", TuningConfig(rounds=0), 1)
    assert round(history.dev_scores[0], 3) == 100
