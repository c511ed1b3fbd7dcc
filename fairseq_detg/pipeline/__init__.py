"""`detg run`: from the user's files to a tuned system and its scores, in cached stages."""
