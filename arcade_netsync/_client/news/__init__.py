"""Turns what the server sent into sprites, fields and messages, each at its time."""
