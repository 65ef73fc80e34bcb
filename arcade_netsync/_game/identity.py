"""How one game is told from another, on a relay or a local network that several share."""

import hashlib

from .rules import Rules
from .world import World


def game_id(rules: Rules) -> bytes:
    return short_hash(game_name(rules))


def game_name(rules: Rules) -> str:
    """That of its first World class, which its variants share."""
    worlds = [each for each in rules.world_class.__mro__ if issubclass(each, World)]
    first = worlds[-2] if len(worlds) > 1 else World
    return first.__name__


def short_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:8]
