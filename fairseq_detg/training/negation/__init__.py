"""Learns which words negate, in both languages of a corpus."""
