# @package _global_
# Dependency-to-string rules with their count-based features.
system:
  name: dep2str
  grammar: dep2str
  features:
    - fragment_probabilities
    - shell_probabilities
    - phrase_probabilities
    - fragment_counts
    - piece_counts
    - language_model
  scorers: []
search:
  beam: 30
  pop_limit: 700
  rule_limit: 50
