"""Learns the count-based parts of a system, and tunes its weights."""
