"""The task that trains the prefix scorer."""

from fairseq_detg.models.prefix import Prefix
from fairseq_detg.tasks.pair_dataset import PairDataset, count_lexicon
from fairseq_detg.tasks.scorer_task import ScorerTask, split_sentences


class PrefixLmTask(ScorerTask):
    grammar = "spans"
    model_class = Prefix

    def examples(self, split: str, model: Prefix) -> PairDataset:
        model.lexicon = model.lexicon or count_lexicon(self.corpus)
        sentences = split_sentences(self.has_links)[split]
        return PairDataset(self.corpus, sentences, model.units_by_word, model.lexicon)
