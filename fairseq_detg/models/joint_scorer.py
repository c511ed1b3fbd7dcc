"""Hands a joint model to the core: tables once, and for each sentence what search cannot change."""

from collections.abc import Sequence

import numpy as np
import torch
from fairseq.utils import apply_to_sample
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_detg import _core
from fairseq_detg.models.adapter import Adapter
from fairseq_detg.models.joint_inputs import HISTORY, Sources, encode_sources
from fairseq_detg.models.joint_lm import GenericCnn, InCnn, JointModel
from fairseq_detg.storage import Array, Arrays

_LANES = 8  # the core's rows are multiples of this wide
_FULL_EFFORT_WORDS = 60
_TAGS_AT_ONCE = 1 << 15  # affiliations times words: bounds memory, however long a sentence is


class JointScorer(Adapter):
    model: JointModel

    def features(self) -> list[_core.Feature]:
        return [_core.JointLm(self.tables(_core.kernel_names()[0]))]

    def annotations(self, arrays: Arrays) -> list[_core.Annotation]:
        return [_core.JointSource(arrays)]

    def effort(self, words: int) -> float:
        # Each of inCNN's look-ups reads the whole sentence.
        is_costly = isinstance(self.model, InCnn) and words > _FULL_EFFORT_WORDS
        return (_FULL_EFFORT_WORDS / words) ** 2 if is_costly else 1

    @torch.inference_mode()
    def tables(self, kernels: str) -> Arrays:
        model = self.model
        output, output_bias = model.output.flat(model.output_embedding)
        rows = {"history": self.padded_sums(self._tabulated(model.from_history)), "output": output}
        numbers = {
            "tanh": model.activation is torch.tanh,
            "uses_affiliations": self._uses_affiliations(),
            "guided_by_history": isinstance(model, InCnn),
            "hidden_size": _padded_width(output.shape[1]),
            "uses_previous": hasattr(model, "from_previous"),
            "gated": model.is_gated,
        }
        if isinstance(model, InCnn):
            encoder, to_hidden = model.encoder, model.from_source.weight
            numbers["size"] = _padded_width(encoder.second.out_features)
            numbers["local_pooling"] = encoder.local_pooling
            numbers["global_pooling"] = encoder.global_pooling
            no_bias = torch.zeros_like(encoder.second.bias)
            rows["signal"] = self._tabulated(model.signal)
            rows["first"] = _layer([model.first_from_signal.weight], no_bias)
            rows["second"] = _layer(encoder.second.weight.chunk(3, 1), encoder.second.bias)
            rows["global_gate"] = encoder.global_gate.weight
            # Two linear layers in a row are one.
            rows["last"] = _layer([to_hidden @ encoder.last.weight], to_hidden @ encoder.last.bias)
        texts = {"name": model.scorer, "kernels": kernels}
        return {
            **{name: flat(_padded(tensor)) for name, tensor in rows.items()},
            **{name: np.array([number], np.int32) for name, number in numbers.items()},
            **{name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()},
            "output_bias": flat(output_bias),
            "numbers": model.target_words.encode(np.arange(model.target_count)).astype(np.int32),
        }

    @torch.inference_mode()
    def annotate_together(
        self, sentences: Sequence[Arrays], candidates: Sequence[_core.Candidates]
    ) -> list[Arrays]:
        """A sentence's affiliations are a batch already, so these go one by one."""
        arrays = (
            self.source_arrays(sentence, own) if len(sentence["words"]) else {}
            for sentence, own in zip(sentences, candidates, strict=True)
        )
        return [{f"{self.model.scorer}.{name}": own[name] for name in own} for own in arrays]

    def source_arrays(self, sentence: Arrays, candidates: _core.Candidates) -> Arrays:
        model, size = self.model, len(sentence["words"])
        if isinstance(model, InCnn):
            sums, gates, log_copies = model.windows(self.sources(sentence, np.zeros(0, np.int32)))
            parts = {"sums": _padded(sums), "gates": gates.sigmoid(), "log_copies": log_copies}
            return {name: flat(tensor) for name, tensor in parts.items()}
        numbers = candidates.affiliations if self._uses_affiliations() else np.zeros(1, np.int32)
        chunks = np.array_split(numbers, 1 + len(numbers) * size // _TAGS_AT_ONCE)
        terms = torch.cat([model.source_term(self.sources(sentence, chunk)) for chunk in chunks])
        return {"affiliations": numbers, "source_terms": flat(_padded(terms))}

    def sources(self, sentence: Arrays, affiliations: Array) -> Sources:
        """An affiliation's number is its first position, then a bit each for eight words."""
        offsets = np.arange(len(sentence["words"])) - (affiliations[:, None] >> 8)
        tags = (offsets >= 0) & (offsets < 8) & (affiliations[:, None] >> offsets % 8 & 1 > 0)
        encoded = encode_sources(self.model, [sentence], [tags])
        sources: Sources = apply_to_sample(lambda tensor: tensor.to(self.device), encoded)
        return sources

    def padded_sums(self, sums: Tensor) -> Tensor:
        """The hidden layer's inputs, with their gates padded apart if there are any."""
        return _padded(sums.unflatten(1, (1 + self.model.is_gated, -1))).flatten(1)

    def _uses_affiliations(self) -> bool:
        return not isinstance(self.model, GenericCnn | InCnn)

    def _tabulated(self, layer: nn.Linear) -> Tensor:
        """What each word adds to a layer from each place in the history."""
        embeddings = self.model.history_embedding.weight
        blocks = layer.weight.chunk(HISTORY, 1)
        return torch.cat([F.linear(embeddings, block, layer.bias / HISTORY) for block in blocks])


def _padded_width(width: int) -> int:
    return width + -width % _LANES


def _padded(rows: Tensor) -> Tensor:
    return F.pad(rows, (0, -rows.shape[-1] % _LANES))


def _layer(blocks: Sequence[Tensor], bias: Tensor) -> Tensor:
    """A row for each value of each padded input vector, and one for the bias."""
    return torch.cat([*(_padded(block).T for block in blocks), bias[None]])


def flat(tensor: Tensor) -> Array:
    return tensor.float().cpu().numpy().ravel()
