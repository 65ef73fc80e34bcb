"""Sprites that are cleared away or brought back, and prefabs that call an effect."""

import arcade_netsync as net

from ..feature import NAME, PEER_OR_NONE, Feature, Named, action
from ..world import Chaos, is_alive

# Ticks by which the server has surely noticed that a sprite is in no list.
NOTICED = 8


class Rules(Chaos):
    precedence = 1

    @net.effect
    def squeak(self, name):
        squeaks = self.notes.lists["squeaks"]
        if name in squeaks:
            self.notes.faults.append(f"an effect in a prefab ran twice, for {name}")
        squeaks.append(name)

    @net.prefab
    def bat(self, name):
        sprite = self.make(name, "gliding", "")
        self.squeak(name)
        return sprite

    def burn(self, shell, controls, dt):
        if self.is_server and not shell.sprite_lists:
            steps = self.notes.lists[f"steps of {shell.name} in no list"]
            steps.append(self.tick)
            if len(steps) == NOTICED:
                self.notes.faults.append(f"a shot that was cleared away flies on: {shell.name}")
        super().burn(shell, controls, dt)


def _dead(game):
    """But for shots, and those that a prefab made with others, which cannot come back."""
    made = game.world.notes.made
    # A player who comes back as a new peer gets a new sprite of the old name.
    kinds = ("s",) if game.has("seats") else ("s", "of-")
    alone = (name for name in made if name.startswith(kinds) and f"{name}.b" not in made)
    return {n: made[n] for n in alone if not (is_alive(made[n]) or "." in n or "/" in n)}


class Lives(Feature):
    rules = Rules
    share = 0.3
    needs = ("shots",)

    @action(0.5, name=NAME)
    def spawn_bat(self, name):
        self.world.spawn(self.world.bat(name))

    @action(1.5)
    def clear_shots(self):
        for shell in [each for each in self.world.sprites if each.kind == "shell"]:
            self.world.sprites.remove(shell)

    @action(2, sprite=Named(_dead), owner=PEER_OR_NONE)
    def revive(self, sprite, owner=None):
        zone = net.zone(sprite) if self.game.has("zones") else None
        if sprite not in self.world.listed() and (zone is None or is_alive(zone)):
            self.world.sprites.append(sprite)
            self.world.net.set_owner(sprite, owner)
