"""Translated pairs in the files that translators keep them in."""
