# @package _global_
# All that helps on dev.
defaults:
  - fast
  - _self_
system:
  name: best
  scorers: [bilstm]
