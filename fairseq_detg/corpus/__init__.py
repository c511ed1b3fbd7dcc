"""Reading, tokenising and aligning parallel text."""
