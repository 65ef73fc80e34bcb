"""Saved matches. `keeper.py` says how the parts fit.

docs/reference/save-format.md says what is stored.
"""
