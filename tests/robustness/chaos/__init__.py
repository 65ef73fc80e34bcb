"""Seeded random games that mix features on a dreadful network, and then come to rest.

| Module | Job |
|---|---|
| `world.py` | The rules that every game has |
| `feature.py` | What a feature may add to them, and how to write one |
| `features/` | One module of rules, actions and checks for each feature |
| `game.py` | One game: its match, its actions so far, and its closing checks |
| `runner.py` | Choosing a game's features and actions from a seed |
| `shrinker.py` | Cutting a failing game down to a few actions |
"""

from .game import Game, Script
from .runner import play, replay
from .shrinker import shrink

__all__ = ["Game", "Script", "play", "replay", "shrink"]
