"""Syntax-based translation by dependency edge transfer.

Importing this package does not import fairseq, which takes seconds. fairseq finds the plugin
through `fairseq_detg.plugin`.
"""

import sys

__version__ = "0.1.0"

# True under `--user-dir`, where importing the package is all that fairseq does.
if "fairseq.tasks" in sys.modules:
    import fairseq_detg.plugin
