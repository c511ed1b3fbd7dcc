"""Reads pairs of texts from a table."""
