# DETG with the paper's hyperparameters. The paper gives no number of epochs.
common:
  seed: 1
  log_format: simple
  log_interval: 1000
task:
  _name: detg_edges
  data: ???
  context_window: 1
model:
  _name: detg
  size: 300
  shortlist: 20000
  pieces: 0
  activation: sigmoid
  output_classes: 1
  margin: 0.0
criterion:
  _name: detg_nll_hinge
dataset:
  batch_size: 64
  num_workers: 0
optimization:
  lr: [1.0]
  max_epoch: 10
  max_update: 0
optimizer:
  _name: adadelta
lr_scheduler:
  _name: fixed
checkpoint:
  no_epoch_checkpoints: true
  patience: 2
