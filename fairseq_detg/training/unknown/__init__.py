"""Learns from the corpus's rare words how to treat the words that it lacks."""
