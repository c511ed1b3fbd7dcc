"""What users have taught a system since its training: corrected pairs, and bans."""
