# @package _global_
defaults:
  - dep2str@_global_.system
  - _self_
system:
  name: dep2str_tagcnn_incnn
  scorers: [tagcnn, incnn]
search:
  beam: 30  # which also limits what inCNN scores
  pop_limit: 700  # combinations are chosen before the scorers see them
  rule_limit: 50
