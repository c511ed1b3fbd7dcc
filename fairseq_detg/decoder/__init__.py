"""Loading a system and translating with it."""
