"""`parser=none`: words, word classes and shallow trees that are learnt from the training text."""
