"""A parsed source sentence."""

from dataclasses import dataclass

ROOT = -1


@dataclass(frozen=True)
class Tree:
    """One entry per word. Heads count from 0, and exactly one is ROOT unless the tree is empty."""

    words: list[str]
    upos: list[str]
    xpos: list[str]
    heads: list[int]
    relations: list[str]

    def __len__(self) -> int:
        return len(self.words)

    @property
    def tags(self) -> list[str]:
        """What general rules match on: the finer tag, where the parser gives one."""
        return [
            fine if fine != "_" else coarse
            for fine, coarse in zip(self.xpos, self.upos, strict=True)
        ]
