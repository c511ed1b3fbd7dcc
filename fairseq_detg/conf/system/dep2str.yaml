# Dependency-to-string rules with their count-based features.
name: dep2str
grammar: dep2str
features: [fragment_probabilities, phrase_probabilities, fragment_counts, language_model]
scorers: []
