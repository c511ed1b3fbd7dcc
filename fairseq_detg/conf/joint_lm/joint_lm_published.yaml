# A joint language model with the paper's hyperparameters. It gives no hidden sizes, learning rate
# or number of epochs.
common:
  seed: 1
  log_format: simple
  log_interval: 1000
task:
  _name: joint_lm
  data: ???
model:
  _name: tagcnn  # or nnjm, generic_cnn, tagcnn_dep, incnn
  size: 100
  hidden_size: 256
  top_size: 128
  signal_layers: 2
  shortlist: 20000
  pieces: 0
  activation: sigmoid
  output_classes: 1
  local_pooling: false
  global_pooling: 0
criterion:
  _name: joint_nll
  self_normalization: 0.1
dataset:
  max_tokens: 500
  num_workers: 0
optimization:
  lr: [0.3]
  max_epoch: 20
  max_update: 0
optimizer:
  _name: sgd
lr_scheduler:
  _name: fixed
checkpoint:
  no_epoch_checkpoints: true
  patience: 2
