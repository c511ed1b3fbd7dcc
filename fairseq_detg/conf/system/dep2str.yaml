# Dependency-to-string rules with their count-based features.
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
