"""Finding the weights of the features."""
