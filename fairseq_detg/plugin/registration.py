"""Our names in fairseq's registries."""

from fairseq.criterions import CRITERION_REGISTRY, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.models import ARCH_MODEL_REGISTRY, register_model
from fairseq.optim import OPTIMIZER_REGISTRY, register_optimizer
from fairseq.optim.lr_scheduler import LR_SCHEDULER_REGISTRY, register_lr_scheduler
from fairseq.tasks import TASK_REGISTRY, register_task

from fairseq_detg.criterions.detg_nll_hinge import DetgCriterion
from fairseq_detg.criterions.joint_nll import JointNll, JointNllConfig
from fairseq_detg.criterions.prefix_nll import PrefixNll
from fairseq_detg.decoder.scorers import SCORERS
from fairseq_detg.models.architectures import ARCHITECTURES
from fairseq_detg.plugin.muon import Muon, MuonConfig
from fairseq_detg.plugin.optimizer import FusedAdam, FusedAdamConfig
from fairseq_detg.plugin.timed_decay import TimedDecay, TimedDecayConfig
from fairseq_detg.tasks.detg_edges import DetgEdgesConfig, DetgEdgesTask
from fairseq_detg.tasks.joint_lm import JointLmTask
from fairseq_detg.tasks.prefix_lm import PrefixLmTask
from fairseq_detg.tasks.scorer_task import ScorerTaskConfig


def register() -> None:
    """A name that the program has registered already stays its own."""
    entries = [
        (register_task, TASK_REGISTRY, "detg_edges", DetgEdgesTask, DetgEdgesConfig),
        (register_task, TASK_REGISTRY, "joint_lm", JointLmTask, ScorerTaskConfig),
        (register_task, TASK_REGISTRY, "prefix_lm", PrefixLmTask, ScorerTaskConfig),
        (register_criterion, CRITERION_REGISTRY, "detg_nll_hinge", DetgCriterion, FairseqDataclass),
        (register_criterion, CRITERION_REGISTRY, "joint_nll", JointNll, JointNllConfig),
        (register_criterion, CRITERION_REGISTRY, "prefix_nll", PrefixNll, FairseqDataclass),
        (register_optimizer, OPTIMIZER_REGISTRY, "muon", Muon, MuonConfig),
        (register_optimizer, OPTIMIZER_REGISTRY, "fused_adam", FusedAdam, FusedAdamConfig),
        (register_lr_scheduler, LR_SCHEDULER_REGISTRY, "timed_decay", TimedDecay, TimedDecayConfig),
        *(
            (register_model, ARCH_MODEL_REGISTRY, name, model, model.config_class)
            for name, model in ARCHITECTURES.items()
        ),
    ]
    SCORERS.load_installed()  # so that `--arch` knows other packages' networks too
    for add, known, name, cls, config in entries:
        if name not in known:
            add(name, dataclass=config)(cls)
