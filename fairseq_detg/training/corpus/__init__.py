"""Finds, checks, tokenises and aligns parallel text."""
