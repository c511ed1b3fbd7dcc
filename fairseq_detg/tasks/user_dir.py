"""`--user-dir fairseq_detg` imports every module in this folder, and this one loads the plugin."""

import fairseq_detg.plugin  # noqa: F401
