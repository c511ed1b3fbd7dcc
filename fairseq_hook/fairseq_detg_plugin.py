"""Installed into fairseq/tasks/, where fairseq imports every module: so no --user-dir is needed."""

import fairseq_detg.plugin  # noqa: F401
