"""The task that trains DETG."""

from dataclasses import dataclass, field

import numpy as np

from fairseq_detg.decoder.scorers.edge_inputs import Forest
from fairseq_detg.models.detg import Detg
from fairseq_detg.tasks.edge_dataset import EdgeDataset
from fairseq_detg.tasks.scorer_task import ScorerTask, ScorerTaskConfig, split_sentences
from fairseq_detg.training.edge_examples import load_edge_examples


@dataclass
class DetgEdgesConfig(ScorerTaskConfig):
    context_window: int = field(
        default=1, metadata={"help": "words that DETG sees on either side of head and dependent"}
    )


class DetgEdgesTask(ScorerTask):
    grammar = "edges"
    model_class = Detg

    def examples(self, split: str, model: Detg) -> EdgeDataset:
        forest = Forest.of(self.corpus)
        sentences = split_sentences(self.has_links & (np.diff(forest.offsets) > 1))[split]
        edges = forest.edges[np.isin(forest.sentence_of(forest.edges), sentences)]
        return EdgeDataset(forest, load_edge_examples(self.folder), edges, model.inputs)
