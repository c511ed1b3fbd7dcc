# The same, with DETG's loss as one more feature.
defaults:
  - debt
  - _self_
name: debt_detg
scorers: [detg]
