"""Raw source text to trees, with Stanza or spaCy."""
