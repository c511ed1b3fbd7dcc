"""One function for each sub-command. Only its own module is imported, to keep start-up short."""
