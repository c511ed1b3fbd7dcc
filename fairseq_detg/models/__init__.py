"""The neural models."""
