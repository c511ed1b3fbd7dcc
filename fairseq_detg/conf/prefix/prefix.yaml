# The scorer of `best`, for 200,000 pairs and a CPU.
common:
  seed: 1
  log_format: simple
  log_interval: 50
task:
  _name: prefix_lm
  data: ???
model:
  _name: prefix
  size: 224
  encoder_layers: 2
  shortlist: 10000
  affixes: 6000
  dropout: 0.0
criterion:
  _name: prefix_nll
dataset:
  max_tokens: 1024
  num_workers: 0
optimization:
  lr: [0.006]
  update_freq: [3]
  clip_norm: 1
  max_epoch: 4
  max_update: 5000
optimizer:
  _name: muon
  weight_decay: 0.09
  embedding_decay: 0.17
lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 50
  total_num_update: ${..optimization.max_update}
checkpoint:
  no_epoch_checkpoints: true
  save_interval_updates: 500
  keep_interval_updates: 1
