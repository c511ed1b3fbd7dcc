# @package _global_
# Both papers together: the edge decoder with all three scorers, and the other features that help.
system:
  name: edges
  grammar: edges
  features:
    - edge_probabilities
    - phrase_probabilities
    - edge_counts
    - rarity
    - word_order
    - word_choice
    - language_model
  scorers: [detg, tagcnn, incnn]
  split_unknown: true
  distil_parser: true
detg:
  model:
    separate_weights: true
search:
  beam: 50
  rule_limit: 50
tuning:
  method: expected_bleu
  rounds: 8
