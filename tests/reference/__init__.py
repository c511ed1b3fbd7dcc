"""Slow, plain versions of the core's algorithms, written from their definitions."""
