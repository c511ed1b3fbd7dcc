# @package _global_
# The span grammar with its count-based features, and a narrow search.
system:
  name: fast
  grammar: spans
  features: [phrase_probabilities, rarity, span_counts, word_order, word_choice, language_model]
  scorers: []
  split_unknown: true
  default_parser: none
  distil_parser: true
search:
  beam: 16
  pop_limit: 100
  rule_limit: 20
tuning:
  method: expected_bleu
