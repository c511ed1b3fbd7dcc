"""Three extensions for fairseq-detg. The entry points in pyproject.toml give them their names."""
