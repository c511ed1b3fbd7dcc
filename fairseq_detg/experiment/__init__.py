"""From a data folder to a tuned system and its scores."""
