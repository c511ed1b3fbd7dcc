# Dependency edge transfer with its count-based features.
name: debt
grammar: edges
features: [edge_probabilities, phrase_probabilities, edge_counts, language_model]
scorers: []
