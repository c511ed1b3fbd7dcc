"""The papers' experiments, as rows of overrides."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    overrides: tuple[str, ...]
    baseline: str | None = None  # the row that it is compared with
    published: str = ""  # its gain in BLEU over that row, on NIST data


def _preset(name: str, baseline: str | None = None, published: str = "") -> Row:
    return Row(name, (f"system={name}",), baseline, published)


def _window(size: int, published: str) -> Row:
    # The default keeps its preset's name, so that the tables share it.
    name = "debt_detg" if size == 1 else f"debt_detg_window{size}"
    return Row(name, ("system=debt_detg", f"detg.task.context_window={size}"), "debt", published)


def _pooling(size: int) -> Row:
    pooling = ("joint_lm.model.local_pooling=true", f"joint_lm.model.global_pooling={size}")
    overrides = ("system=dep2str_incnn", *pooling)
    return Row(f"dep2str_incnn_pool{size}", overrides, "dep2str_incnn", "-0.34 to -0.71")


_JOINT_GAINS = {
    "nnjm": "+0.92",
    "cnn": "+1.03",
    "tagcnn": "+1.28",
    "incnn": "+1.75",
    "tagcnn_incnn": "+2.0",
}

TABLES = {
    "detg": [_preset("debt"), _preset("debt_detg", "debt", "+1.39")],
    "windows": [_preset("debt"), *map(_window, range(4), ("+1.00", "+1.39", "+1.24", "+1.23"))],
    "joint": [
        _preset("dep2str"),
        *(_preset(f"dep2str_{name}", "dep2str", gain) for name, gain in _JOINT_GAINS.items()),
    ],
    "head_bit": [
        _preset("dep2str_tagcnn"),
        _preset("dep2str_tagcnn_dep", "dep2str_tagcnn", "+0.23"),
    ],
    "pooling": [_preset("dep2str_incnn"), *map(_pooling, (2, 4, 8))],
    "custom": [],
}
