# @package _global_
# All that helps on dev: `fast` with a wider search, and a second pass with the prefix scorer.
defaults:
  - fast
  - _self_
system:
  name: best
  scorers: [prefix]
  default_parser: stanza
search:
  beam: 100
  pop_limit: 700
  rule_limit: 50
tuning:
  rounds: 8
