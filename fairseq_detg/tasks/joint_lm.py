"""The task that trains the joint language models."""

from fairseq_detg.models.joint_lm import JointModel
from fairseq_detg.tasks.scorer_task import ScorerTask, split_sentences
from fairseq_detg.tasks.sentence_dataset import SentenceDataset


class JointLmTask(ScorerTask):
    grammar = "dep2str"
    model_class = JointModel

    def examples(self, split: str, model: JointModel) -> SentenceDataset:
        sentences = split_sentences(self.has_links)[split]
        return SentenceDataset(self.corpus, sentences, model, truncate=split == "train")
