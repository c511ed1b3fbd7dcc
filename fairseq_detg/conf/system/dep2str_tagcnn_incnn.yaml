# @package _global_
defaults:
  - dep2str@_global_.system
  - _self_
system:
  name: dep2str_tagcnn_incnn
  scorers: [tagcnn, incnn]
search:
  pop_limit: 1000  # combinations are chosen before the scorers see them
