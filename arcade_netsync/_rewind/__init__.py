"""Hit checks against what a player saw."""
