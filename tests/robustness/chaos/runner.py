"""Playing the game that a seed stands for, or one that a script spells out."""

import random

from .feature import Missing
from .features import FEATURES
from .game import Game

ACTIONS = 50


def choose_features(seed, without=(), always=()):
    """Some of the features. A fault that needs three of them shows sooner with few others."""
    crowding = random.Random(seed).choice([0.4, 0.7, 0.7, 1.2])
    usable = {name for name, feature in FEATURES.items() if feature.is_available()}
    usable -= {"basics", *without}
    chosen = set()
    for name in usable:
        # Each has dice of its own, so that a new feature leaves the others' choice alone.
        roll, needs = random.Random(f"{seed} {name}").random(), FEATURES[name].needs
        if (name in always or roll < FEATURES[name].share * crowding) and usable >= {*needs}:
            chosen |= {name, *needs}
    return sorted(chosen)


def play(seed, without=(), always=()):
    """One random game, played to its end. Its `faults` are empty if all is well."""
    features = choose_features(seed, without, always)
    settings = {
        setting: value
        for name in features
        for setting, values in FEATURES[name].options.items()
        if (value := random.Random(f"{seed} {setting}").choice(values)) is not None
    }
    game, dice = Game(seed, " ".join(features), **settings), random.Random(seed)
    weights = [method.weight for method in game.actions.values()]
    opening = ["spawn_player", "spawn_player", "spawn", "spawn", "wait"]
    for name in (*opening, *dice.choices(list(game.actions), weights, k=ACTIONS)):
        if game.faults:
            break
        _try(game, name, dice)
        if dice.random() < 0.45:
            _try(game, "wait", dice)
    game.faults = game.finish()
    return game


def replay(script):
    """The faults of a game that goes by a script."""
    game = Game(script.seed, " ".join(script.features), **script.settings)
    for name, arguments, in_tick in script.steps:
        if name in game.actions and not game.faults:
            (game.do_in_tick if in_tick else game.do)(name, **arguments)
    return game.finish()


def _try(game, name, dice):
    method = game.actions[name]
    try:
        arguments = {each: pick.draw(game, dice) for each, pick in method.picks.items()}
    except Missing:
        return
    (game.do_in_tick if method.in_tick and dice.random() < 0.2 else game.do)(name, **arguments)
