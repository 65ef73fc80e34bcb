"""The demo games."""
