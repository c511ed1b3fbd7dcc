"""A joint language model that sees the affiliated source words and their dependency heads."""

import torch
from fairseq.models import register_model

from fairseq_detg.decoder.scorers import JointScorer
from fairseq_detg.models.joint_lm import JointConfig, JointModel, Sources
from fairseq_detg.text.vocabulary import Vocabularies


@register_model("heads", dataclass=JointConfig)
class HeadsModel(JointModel):
    """The base class adds the three target words of history, the softmax and the export."""

    def __init__(self, cfg: JointConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies, source_size=2 * cfg.size)

    def source_term(self, sources: Sources) -> torch.Tensor:
        """One row for each set of affiliated words."""
        words, heads = sources["words"], sources["heads"]  # both (sentences, width)
        head_words = words.gather(1, heads.clamp(min=0)) * (heads >= 0)  # a root gets padding
        pairs = torch.cat([self.source_embedding(words), self.source_embedding(head_words)], 2)
        members = sources["tags"].to(pairs.dtype)[..., None]  # (sets, width, 1)
        means = (pairs[sources["owners"]] * members).sum(1) / members.sum(1)
        return self.from_source(means)


class HeadsScorer(JointScorer):
    """Runs the exported model in search. It shares its name with the model."""
