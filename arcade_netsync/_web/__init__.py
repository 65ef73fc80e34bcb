"""Serving a game to browsers: its page, its files, and the door to the match."""
