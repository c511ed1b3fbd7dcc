"""A model without parameters, since `fairseq-generate` always needs a checkpoint."""

from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model


@register_model("no_scorer", dataclass=FairseqDataclass)
class NoScorer(BaseFairseqModel):
    scorer = None

    @classmethod
    def build_model(cls, cfg: FairseqDataclass, task: Any) -> "NoScorer":
        return cls()
