"""The settings of `detg run`: how Hydra composes them, and how they are checked."""
