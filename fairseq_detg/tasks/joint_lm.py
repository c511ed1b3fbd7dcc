"""The task that trains the joint language models."""

from typing import Any

from fairseq.tasks import register_task

from fairseq_detg.errors import DetgError
from fairseq_detg.models.joint_lm import JointModel
from fairseq_detg.tasks.scorer_task import ScorerTask, ScorerTaskConfig, split_sentences
from fairseq_detg.tasks.sentence_dataset import SentenceDataset


@register_task("joint_lm", dataclass=ScorerTaskConfig)
class JointLmTask(ScorerTask):
    grammar = "dep2str"

    def examples(self, split: str, model: Any) -> SentenceDataset:
        if not isinstance(model, JointModel):
            raise DetgError("the task joint_lm trains only the joint language models")
        sentences = split_sentences(self.has_links)[split]
        return SentenceDataset(self.corpus.arrays, sentences, model, truncate=split == "train")
