"""Saved matches. `keeper.py` says how the parts fit, and docs/save-format.md what is stored."""
