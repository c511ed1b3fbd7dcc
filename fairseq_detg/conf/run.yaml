# The settings and their defaults are in experiment/config.py.
defaults:
  - run_schema
  - system: debt_detg
  - detg: detg
  - joint_lm: joint_lm
  - _self_
