"""A fairseq translation model that scores finished translations."""

import copy
import re
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq.data import Dictionary, data_utils
from fairseq.models import ARCH_MODEL_REGISTRY, build_model
from omegaconf import OmegaConf
from sentencepiece import SentencePieceProcessor

from fairseq_detg.decoder.rescorer import RescoringModel
from fairseq_detg.decoder.system import NMT_FILE
from fairseq_detg.errors import FileError
from fairseq_detg.models.checkpoints import load_checkpoint, save_checkpoint
from fairseq_detg.parallel import batched
from fairseq_detg.storage import Folder, StoredFile, check_version
from fairseq_detg.text.lines import read_lines

_VERSION = 1
_SIDES = ("source", "target")
_FAMILIES = {f"fairseq.models.{name}" for name in ("transformer", "lstm", "fconv", "lightconv")}
# fairseq passes some settings to `eval`. A name is harmless there, and so is a list of numbers.
_HARMLESS = re.compile(r"[\w.-]*|(?!.*\*\*)([\d\s,.()\[\]*+]|True|False)*")
# Settings of training that name files and folders, which may be relative and so look harmless.
_PLACE = re.compile(r"(.*_)?(data|dir|logdir|path|file)|(finetune_from|sentencepiece)_model")
_TOKENS_AT_ONCE = 2000


def import_nmt(files: Mapping[str, Path], folder: Path) -> None:
    """Puts a checkpoint, its dictionaries and its SentencePiece models into one file."""
    state = load_checkpoint(files["checkpoint"])
    settings = state.get("args") or state.get("cfg", {}).get("model")
    bundle = {
        "version": _VERSION,
        "settings": _harmless(settings),
        "model": state.get("model"),
    }
    for side in _SIDES:
        pieces = files[f"{side}_spm"].read_bytes()
        try:
            SentencePieceProcessor(model_proto=pieces).get_piece_size()
        except RuntimeError as error:
            raise FileError(
                files[f"{side}_spm"], None, "this is not a SentencePiece model"
            ) from error
        bundle[f"{side}_spm"] = torch.frombuffer(bytearray(pieces), dtype=torch.uint8)
        lines = (line.strip() for line in read_lines(files[f"{side}_dict"]))
        bundle[f"{side}_dict"] = [
            line.removesuffix(" #fairseq:overwrite").rsplit(" ", 1)[0] for line in lines if line
        ]
    Nmt(bundle, files["checkpoint"])
    save_checkpoint(bundle, folder / NMT_FILE)


class Nmt(RescoringModel):
    """Safe to share between threads."""

    def __init__(self, bundle: Mapping[str, Any], path: Path) -> None:
        check_version(path, "NMT", bundle.get("version"), _VERSION)
        self._pieces = {
            s: SentencePieceProcessor(model_proto=bundle[f"{s}_spm"].numpy().tobytes())
            for s in _SIDES
        }
        self._words = {side: Dictionary() for side in _SIDES}
        for side, dictionary in self._words.items():
            for word in bundle[f"{side}_dict"]:
                dictionary.add_symbol(word, overwrite=True)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model = self._build(bundle, path).to(self._device).eval()

    @classmethod
    def load(cls, folder: Folder) -> "Nmt":
        file = StoredFile.of(folder / NMT_FILE)
        return cls(load_checkpoint(file), file.path)

    @torch.inference_mode()
    def scores(self, source: str, translations: Sequence[str]) -> list[float]:
        """Log probabilities. All are 0 for a segment that is too long for the model."""
        torch.set_num_threads(1)  # the decoder has a thread for each core that it may use
        tokens = self._encode(source, "source")
        targets = [self._encode(text, "target") for text in translations]
        longest = max(map(len, targets))
        if max(len(tokens), longest) > min(self._model.max_positions()):
            return [0.0] * len(translations)
        lengths = torch.tensor([len(tokens)], device=self._device)
        encoded = self._model.encoder(tokens[None].to(self._device), src_lengths=lengths)
        chunks = batched(targets, max(1, _TOKENS_AT_ONCE // longest))
        return [score for chunk in chunks for score in self._force(encoded, chunk)]

    def _force(self, encoded: Any, targets: list[torch.Tensor]) -> list[float]:
        model, words = self._model, self._words["target"]
        wanted, before = (
            data_utils.collate_tokens(
                targets, words.pad(), words.eos(), move_eos_to_beginning=shift
            ).to(self._device)
            for shift in (False, True)
        )
        # Some encoders reorder in place.
        repeated = model.encoder.reorder_encoder_out(
            copy.copy(encoded), wanted.new_zeros(len(targets))
        )
        output = model.decoder(before, encoder_out=repeated)
        chosen = model.get_normalized_probs(output, True, {"target": wanted}).gather(
            2, wanted[..., None]
        )
        scores: list[float] = chosen[..., 0].masked_fill(wanted == words.pad(), 0).sum(1).tolist()
        return scores

    def _encode(self, text: str, side: str) -> torch.Tensor:
        words = self._words[side]
        pieces = self._pieces[side].encode(text, out_type=str)
        return torch.tensor([*map(words.index, pieces), words.eos()])

    def _build(self, bundle: Mapping[str, Any], path: Path) -> Any:
        settings = _harmless(bundle["settings"])
        named = vars(settings) if isinstance(settings, Namespace) else settings or {}
        name = named.get("arch") or named.get("_name")
        module = getattr(ARCH_MODEL_REGISTRY.get(name), "__module__", "")
        if ".".join(module.split(".")[:3]) not in _FAMILIES:
            raise FileError(path, None, f"{name!r} is not one of fairseq's translation models")
        task = SimpleNamespace(
            source_dictionary=self._words["source"], target_dictionary=self._words["target"]
        )
        try:
            model = build_model(
                settings if isinstance(settings, Namespace) else OmegaConf.create(settings),
                task,
                True,
            )
            model.load_state_dict(dict(bundle["model"]))
        except (
            RuntimeError,
            ValueError,
            TypeError,
            AttributeError,
            SyntaxError,
            NameError,
        ) as error:
            cause = f"it does not fit the dictionaries, or is damaged: {str(error).strip()[:300]}"
            raise FileError(path, None, cause) from error
        return model


def _harmless(settings: Any) -> Any:
    """Without any text that could be code, or name a file or folder. No model needs either."""
    if isinstance(settings, Namespace):
        return Namespace(**_harmless(vars(settings)))
    if isinstance(settings, dict):
        return {key: _harmless_setting(key, value) for key, value in settings.items()}
    if isinstance(settings, list | tuple):
        return [_harmless(value) for value in settings]
    return "" if isinstance(settings, str) and not _HARMLESS.fullmatch(settings) else settings


def _harmless_setting(key: str, value: Any) -> Any:
    if key.endswith("embed_path"):
        return None
    return "" if isinstance(value, str) and _PLACE.fullmatch(key) else _harmless(value)
