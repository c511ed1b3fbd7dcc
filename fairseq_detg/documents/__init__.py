"""Translates the text of a document, and leaves the rest of it as it is."""
