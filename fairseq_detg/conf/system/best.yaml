# @package _global_
# All that helps on dev: `fast`, and a second pass with the prefix scorer.
defaults:
  - fast
  - _self_
system:
  name: best
  scorers: [prefix]
