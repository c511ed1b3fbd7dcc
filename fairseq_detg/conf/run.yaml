# The settings and their defaults are in experiment/config.py.
defaults:
  - run_schema
  - run_launch  # Hydra's folders and a launcher's resources, from experiment/launching.py
  - system: best
  - detg: detg
  - joint_lm: joint_lm
  - bilstm: bilstm
  - prefix: planned
  - _self_
  - override hydra/hydra_logging: none  # the command has set up its own
  - override hydra/job_logging: none
tuning:
  seed: ${seed}
