"""A small parser that learns from the training trees, so that a system needs no other."""
