"""Importing this registers the tasks, models, criterions and optimiser with fairseq."""

import fairseq

import fairseq_detg.criterions.detg_nll_hinge
import fairseq_detg.criterions.joint_nll
import fairseq_detg.models.bilstm
import fairseq_detg.models.detg
import fairseq_detg.models.joint_lm
import fairseq_detg.models.no_scorer
import fairseq_detg.tasks.detg_edges
import fairseq_detg.tasks.joint_lm
from fairseq_detg.plugin import fixes, optimizer

fixes.apply()
