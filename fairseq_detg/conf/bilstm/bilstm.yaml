# The scorer of `best`. `detg run` shrinks the batch and the schedule to fit a small corpus.
common:
  seed: 1
  log_format: simple
  log_interval: 200
task:
  _name: joint_lm
  data: ???
model:
  _name: bilstm
  size: 160
  hidden_size: 320
  shortlist: 16000
  pieces: 4000
  activation: tanh
  output_classes: 100
  dropout: 0.1
criterion:
  _name: joint_nll
  self_normalization: 0.1
dataset:
  max_tokens: 2048
  num_workers: 0
optimization:
  lr: [0.005]
  max_epoch: 6
  max_update: 10000
optimizer:
  _name: fused_adam
  weight_decay: 0.05
lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 100
  total_num_update: ${..optimization.max_update}
checkpoint:
  no_epoch_checkpoints: true
  save_interval_updates: 1500
  keep_interval_updates: 1
