"""Turns a method of a PyTorch model into an ONNX graph, and checks that the two agree."""

import io
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fairseq_detg.decoder.scorers.graph import EXTERNAL_DATA_KEY, Graph
from fairseq_detg.errors import DetgError
from fairseq_detg.storage import Array, Arrays

# A trace keeps whatever Python computed from the example, so other sizes must be checked.
_TRACED_SIZE = 7
CHECKED_SIZES = (1, 2, 12, 47)

_OPSET = 17
_TOLERANCE = 2e-3
_EXPORTER_LOCK = threading.Lock()  # torch's exporter keeps its state in globals


class GraphSpec(NamedTuple):
    function: Callable[[Any], Mapping[str, Tensor]]  # from named tensors to named tensors
    example: Callable[[int], Arrays]  # inputs for a sentence or batch of that size


class _Traced(nn.Module):
    def __init__(self, model: nn.Module, spec: GraphSpec, names: list[str]) -> None:
        super().__init__()
        self.model, self.spec, self.names = model, spec, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.spec.function(dict(zip(self.names, inputs, strict=True))).values())


def as_tensors(arrays: Mapping[str, Any], device: torch.device | None = None) -> Any:
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


def trace(model: nn.Module, spec: GraphSpec) -> Array:
    """The ONNX model's bytes. It holds those of the model's weights that the function uses."""
    inputs, others = as_tensors(spec.example(_TRACED_SIZE)), [*map(spec.example, CHECKED_SIZES)]
    outputs = spec.function(inputs)
    varying = {
        name: {
            axis: f"{name}.{axis}"
            for axis, size in enumerate(tensor.shape)
            if name in outputs or any(other[name].shape[axis] != size for other in others)
        }
        for name, tensor in {**inputs, **outputs}.items()
    }
    buffer: Any = io.BytesIO()
    try:
        # The TorchScript exporter is deprecated, but many times quicker than the one with Dynamo.
        with _EXPORTER_LOCK, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.onnx.export(
                _Traced(model, spec, list(inputs)).eval(),
                tuple(inputs.values()),
                buffer,
                input_names=list(inputs),
                output_names=list(outputs),
                dynamic_axes=varying,
                opset_version=_OPSET,
                dynamo=False,
            )
        # The key can occur here only within a layer's name, which may be spelt in any way.
        data = buffer.getvalue().replace(EXTERNAL_DATA_KEY, EXTERNAL_DATA_KEY.upper())
        graph = Graph(data)
        results = [graph(example) for example in others]
    except Exception as error:  # neither library's exceptions have a common base of their own
        cause = str(error).strip().partition("\n")[0]
        raise DetgError(f"the model cannot be exported to ONNX: {cause}") from error
    for example, found in zip(others, results, strict=True):
        for name, expected in spec.function(as_tensors(example)).items():
            check_agreement(name, found[name], expected)
    return np.frombuffer(data, np.uint8)


def check_agreement(name: str, found: Array, expected: Tensor) -> None:
    if expected.isnan().any():
        raise DetgError(f"the model gives NaN for {name}; its training has probably diverged")
    if found.shape != expected.shape or not np.allclose(
        found, expected.numpy(), _TOLERANCE, _TOLERANCE
    ):
        raise DetgError(
            f"the exported model differs from PyTorch's in {name}; export cannot follow len(), "
            "int(), or an `if` on a tensor, nor a change to a part that search computes itself"
        )
