"""Runs a part of an exported network with ONNX Runtime."""

import os
from collections.abc import Mapping

from fairseq_detg.storage import Array, Arrays

# An ONNX tensor can name another file as its data, but only under this key. Looking for the key in
# the bytes spares the start a second for importing `onnx`.
EXTERNAL_DATA_KEY = b"location"

_FATAL_ONLY = 4  # errors are raised, so they need not be logged as well


class Graph:
    """Safe to share between threads. Each call runs on the calling thread alone.

    No library of custom operators is registered, so a graph can only do arithmetic.
    """

    def __init__(self, model: bytes) -> None:
        """Raises ValueError unless `model` is a self-contained ONNX model."""
        # ONNX Runtime's wheels report their use to Microsoft unless this is set before the import.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        if EXTERNAL_DATA_KEY in model:
            raise ValueError("a graph refers to another file")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        options.enable_mem_pattern = False  # shapes change with every sentence
        options.add_session_config_entry("session.load_model_format", "ONNX")
        try:
            self._session = onnxruntime.InferenceSession(
                model,
                options,
                ["CPUExecutionProvider"],
                read_config_from_model=False,
                enable_fallback=False,
                disabled_optimizers=["SkipLayerNormFusion"],  # its kernel is slower than the two
            )
        except Exception as error:  # ONNX Runtime's exceptions have no common base of their own
            raise ValueError(f"ONNX Runtime cannot load a graph: {error}") from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, inputs: Mapping[str, Array]) -> Arrays:
        """Inputs that the graph does not use are ignored."""
        outputs = self._session.run(self._outputs, {name: inputs[name] for name in self._inputs})
        return dict(zip(self._outputs, outputs, strict=True))
