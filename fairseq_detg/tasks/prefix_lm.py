"""The task that trains the prefix scorer."""

from dataclasses import dataclass, field

from fairseq_detg.decoder.scorers.prefix_inputs import View
from fairseq_detg.errors import DetgError
from fairseq_detg.models.prefix import Prefix
from fairseq_detg.tasks.pair_dataset import PairDataset, count_lexicons
from fairseq_detg.tasks.scorer_task import ScorerTask, ScorerTaskConfig, split_sentences


@dataclass
class PrefixLmConfig(ScorerTaskConfig):
    views: str = field(
        default="forward,forward,forward,channel",
        metadata={"help": "the ways in which a pair is read, one in each epoch"},
    )


class PrefixLmTask(ScorerTask):
    grammar = "spans"
    model_class = Prefix

    def examples(self, split: str, model: Prefix) -> PairDataset:
        names = self.cfg.views.upper().split(",")
        if not set(names) <= View.__members__.keys():
            raise DetgError("views must be a list of forward and channel, with commas")
        model.lexicons = model.lexicons or count_lexicons(self.corpus)
        sentences = split_sentences(self.has_links)[split]
        return PairDataset(self.corpus, sentences, model, [View[name] for name in names])
