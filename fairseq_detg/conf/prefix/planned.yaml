# What `detg run` trains `best` with. It fills in each null from the corpus and the hardware.
defaults:
  - prefix
  - _self_
model:
  size: null
  dropout: null
dataset:
  max_tokens: null
optimization:
  update_freq: null
  max_epoch: null
  max_update: null
optimizer:
  weight_decay: null
  embedding_decay: null
lr_scheduler:
  total_num_update: null
