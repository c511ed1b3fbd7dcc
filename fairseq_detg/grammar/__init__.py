"""Rule tables and DETG's examples, from an aligned corpus."""
