# DETG for a CPU. `detg run` shrinks the batch and the schedule to fit a small corpus.
common:
  seed: 1
  log_format: simple
  log_interval: 100
task:
  _name: detg_edges
  data: ???
  context_window: 1
model:
  _name: detg
  size: 160
  shortlist: 20000
  pieces: 0
  activation: tanh
  output_classes: 100
  margin: 0.0
  decision_noise: 1.0
  dropout: 0.3
  weigh_heads: true
criterion:
  _name: detg_nll_hinge
dataset:
  batch_size: 2048
  num_workers: 0
optimization:
  lr: [0.008]
  clip_norm: 1
  max_epoch: 6
  max_update: 5000
optimizer:
  _name: muon
  weight_decay: 0.02
  embedding_decay: 0.04
lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 50
  total_num_update: ${..optimization.max_update}
checkpoint:
  no_epoch_checkpoints: true
  save_interval_updates: 1000
  keep_interval_updates: 1
