# The settings and their defaults are in experiment/config.py.
defaults:
  - run_schema
  - system: best
  - detg: detg
  - joint_lm: joint_lm
  - bilstm: bilstm
  - _self_
tuning:
  seed: ${seed}
