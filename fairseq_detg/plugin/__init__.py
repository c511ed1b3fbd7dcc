"""Importing this registers our tasks, models, criterions and optimiser, and mends fairseq.

fairseq imports it only when one of our tasks is asked for: see fairseq_hook/.
"""

from fairseq_detg.plugin import fixes, launch, mixed_precision, registration, timed_decay

registration.register()
fixes.apply()
mixed_precision.apply()
timed_decay.apply()
launch.apply()
