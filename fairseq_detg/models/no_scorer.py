"""A model without parameters, since `fairseq-generate` always needs a checkpoint."""

from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel


class NoScorer(BaseFairseqModel):
    scorer = None
    config_class = FairseqDataclass

    @classmethod
    def build_model(cls, cfg: FairseqDataclass, task: Any) -> "NoScorer":
        return cls()
