import json
import shutil

import hydra.version
import pytest
import sentencepiece
import torch
from fairseq import options
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq_cli import generate, preprocess, train
from support import SMALL_RUN, sample_pairs

from fairseq_detg.errors import FileError
from fairseq_detg.models.checkpoints import load_checkpoint
from fairseq_detg.models.nmt import Nmt, import_nmt
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.lines import write_lines

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]  # fairseq has many

PAIRS = sample_pairs("train")[:200] + sample_pairs("dev")
SIZES = "--encoder-embed-dim 32 --decoder-embed-dim 32"
LAYERS = f"{SIZES} --encoder-layers 1 --decoder-layers 1"
ARCHITECTURES = {
    "transformer": f"{LAYERS} --encoder-ffn-embed-dim 32 --decoder-ffn-embed-dim 32 --max-epoch 12",
    "lstm": f"{LAYERS} --decoder-out-embed-dim 32 --max-epoch 1",
    "fconv": f"{SIZES} --encoder-layers [(32,3)]*2 --decoder-layers [(32,3)] --max-epoch 1",
}


def train_nmt(folder, architecture):
    """As fairseq's users do. It sees dev, so that its opinion there is worth a weight."""
    hydra.version.setbase("1.1")  # which fairseq needs, and `detg run` in this process has raised
    files = {"checkpoint": folder / "checkpoint_last.pt"}
    for index, side in enumerate(("source", "target")):
        lines, files[f"{side}_spm"] = [pair[index] for pair in PAIRS], folder / f"{side}.model"
        files[f"{side}_dict"] = folder / f"dict.{side}.txt"
        sizes = {"vocab_size": 700, "hard_vocab_limit": False, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_prefix=folder / side, **sizes
        )
        pieces = sentencepiece.SentencePieceProcessor(str(files[f"{side}_spm"])).encode(
            lines, out_type=str
        )
        write_lines(folder / f"text.{side}", map(" ".join, pieces))
    text = folder / "text"  # upstream fairseq wants a validation set even if it is not to use it
    arguments = f"-s source -t target --trainpref {text} --validpref {text} --destdir {folder}"
    preprocess.main(options.get_preprocessing_parser().parse_args(arguments.split()))
    arguments = (
        f"{folder} -a {architecture} {ARCHITECTURES[architecture]} --optimizer adam --lr 0.01 "
        f"--max-tokens 400 --dropout 0 --disable-validation --no-epoch-checkpoints --num-workers 0 "
        f"--cpu --save-dir {folder} --log-format none"
    )
    parsed = options.parse_args_and_arch(options.get_training_parser(), arguments.split())
    train.main(convert_namespace_to_omegaconf(parsed))
    return files


@pytest.fixture(scope="module")
def transformer(tmp_path_factory):
    return train_nmt(tmp_path_factory.mktemp("nmt"), "transformer")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_scores_are_fairseqs_own(transformer, tmp_path, architecture):
    files = transformer if architecture == "transformer" else train_nmt(tmp_path, architecture)
    arguments = (
        f"{files['checkpoint'].parent} --path {files['checkpoint']} --gen-subset train --cpu "
        f"--score-reference --batch-size 1 --num-workers 0 --results-path {tmp_path}"
    )
    generate.main(options.parse_args_and_arch(options.get_generation_parser(), arguments.split()))
    rows = [
        line.split("\t")
        for line in (tmp_path / "generate-train.txt").read_text("utf-8").split("\n")
    ]
    expected = {int(r[0][2:]): sum(map(float, r[1].split())) for r in rows if r[0].startswith("P-")}
    import_nmt(files, tmp_path)
    nmt = Nmt.load(tmp_path)
    for number, (source, target) in enumerate(PAIRS[:10]):
        score = nmt.scores(source, ["Something much longer than any of these, to pad it.", target])[
            1
        ]
        assert score / 0.693147 == pytest.approx(expected[number], abs=0.01)
    assert nmt.scores("我", ["word " * 60_000, "I"]) == [0, 0]


def test_rescoring_is_tuned_stored_and_explained(work, transformer, tmp_path, detg):
    copy = shutil.copytree(work, tmp_path / "w", symlinks=True)
    settings = [f"rescoring.{name}={path}" for name, path in transformer.items()]
    detg(
        "run",
        f"data={SAMPLE}",
        f"work_dir={copy}",
        "system=debt",
        *SMALL_RUN,
        *settings,
        "rescoring.nbest=20",
    )
    system, dev = shutil.move(copy / "systems/debt", tmp_path / "moved"), SAMPLE / "dev.zh.conllu"
    weights = json.loads((system / "system.json").read_bytes())["rescoring_weights"]
    assert weights["nmt"] > 0

    def exact(folder):
        outputs = detg("translate", folder, "--input", dev).splitlines()
        return sum(output == pair[1] for output, pair in zip(outputs, PAIRS[200:], strict=True))

    assert exact(system) > exact(work / "systems/debt")
    found = json.loads(detg("explain", system, "--input", dev, "--json").splitlines()[0])
    assert {share["feature"]: share["weight"] for share in found["shares"]} == weights
    assert sum(share["score"] for share in found["shares"]) == pytest.approx(found["score"])


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        (
            "adaptive_softmax_cutoff",
            "open('touched', 'w')",
            "or is damaged",
        ),
        ("arch", "wav2vec2", "not one of fairseq's translation models"),
        ("encoder_embed_dim", 16, "does not fit the dictionaries"),
    ],
)
def test_a_checkpoint_that_will_not_do_is_named(
    transformer, tmp_path, monkeypatch, setting, value, message
):
    monkeypatch.chdir(tmp_path)
    state = load_checkpoint(transformer["checkpoint"])
    setattr(state["cfg"]["model"], setting, value)
    torch.save(state, tmp_path / "c.pt")
    with pytest.raises(FileError, match=rf"c\.pt: .*{message}"):
        import_nmt({**transformer, "checkpoint": tmp_path / "c.pt"}, tmp_path)
    assert not (tmp_path / "touched").exists()
