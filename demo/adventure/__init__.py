"""Slime Keep: a co-op adventure on three Tiled maps, each of which is a zone."""
