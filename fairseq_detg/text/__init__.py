"""Lines, tokens, trees, vocabularies and casing."""
