# @package _global_
# All that helps on dev: the BiLSTM, and a wider search.
defaults:
  - fast
  - _self_
system:
  name: best
  scorers: [bilstm]
search:
  beam: 200
  pop_limit: 1000
  rule_limit: 100
