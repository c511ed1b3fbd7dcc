"""Compares systems on test sets, and writes that as Markdown, JSON and HTML."""
