# A joint language model for a CPU. `detg run` sets the architecture, and shrinks the batch and the
# schedule to fit a small corpus.
common:
  seed: 1
  log_format: simple
  log_interval: 500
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
  activation: tanh
  output_classes: 100
  local_pooling: false
  global_pooling: 0
criterion:
  _name: joint_nll
  self_normalization: 3.0
dataset:
  max_tokens: 1024
  num_workers: 0
optimization:
  lr: [0.004]
  clip_norm: 1
  max_epoch: 6
  max_update: 20000
optimizer:
  _name: muon
  weight_decay: 0.024
  embedding_decay: 0.048
lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 50
  total_num_update: ${..optimization.max_update}
checkpoint:
  no_epoch_checkpoints: true
  save_interval_updates: 2000
  keep_interval_updates: 1
