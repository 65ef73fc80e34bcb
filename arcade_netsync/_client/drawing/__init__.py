"""Decides where each sprite is drawn."""
