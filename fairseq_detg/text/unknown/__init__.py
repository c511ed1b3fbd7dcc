"""What is written for a word that no rule translates: a guess, a transliteration or a copy."""
