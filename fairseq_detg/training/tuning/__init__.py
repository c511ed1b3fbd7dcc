"""Finds the weights of the features."""
