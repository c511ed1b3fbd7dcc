"""fairseq tasks and their datasets."""
