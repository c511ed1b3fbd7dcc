# Dependency edge transfer with its count-based features.
name: debt
features: [edge_probabilities, phrase_probabilities, rule_counts, language_model]
scorers: []
