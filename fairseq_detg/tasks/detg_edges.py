"""The task that trains DETG."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from fairseq.tasks import register_task

from fairseq_detg.errors import DetgError
from fairseq_detg.grammar.examples import load_edge_examples
from fairseq_detg.models.detg import Detg
from fairseq_detg.models.edge_inputs import Forest
from fairseq_detg.tasks.edge_dataset import EdgeDataset
from fairseq_detg.tasks.scorer_task import ScorerTask, ScorerTaskConfig, split_sentences


@dataclass
class DetgEdgesConfig(ScorerTaskConfig):
    context_window: int = field(
        default=1, metadata={"help": "words that DETG sees on either side of head and dependent"}
    )


@register_task("detg_edges", dataclass=DetgEdgesConfig)
class DetgEdgesTask(ScorerTask):
    grammar = "edges"

    def __init__(self, cfg: DetgEdgesConfig) -> None:
        if cfg.context_window < 0:
            raise DetgError("the context window cannot be negative")
        super().__init__(cfg)

    def examples(self, split: str, model: Any) -> EdgeDataset:
        if not isinstance(model, Detg):
            raise DetgError("the task detg_edges trains only --arch detg")
        forest = Forest(self.corpus.arrays)
        sentences = split_sentences(self.has_links & (np.diff(forest.offsets) > 1))[split]
        edges = forest.edges[np.isin(forest.sentence_of(forest.edges), sentences)]
        return EdgeDataset(forest, load_edge_examples(self.folder), edges, model.inputs)
