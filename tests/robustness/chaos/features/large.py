"""Lists and dicts of over 600 bytes, of which only changes travel. Some are owner-only."""

import arcade_netsync as net

from ..feature import SPRITE, Feature, action, sprite_with
from ..world import Chaos
from .owners import is_owner

EMPTY_HOLD = [f"empty crate {number}" for number in range(50)]


class Rules(Chaos):
    grid = net.field([[0] * 26 for _ in range(26)])
    # Each `pile` comes with its `pile_size`, which is set in the same tick.
    pile = net.field(list(range(300, 520)))
    pile_size = net.field(220)

    def fields(self, sprite):
        fields = super().fields(sprite)
        if "piled" in sprite.traits:
            fields |= {"pile": list(range(300, 520)), "pile_size": 220}
        if "laden" in sprite.traits:
            fields |= {"cargo": net.field(list(EMPTY_HOLD), owner_only=True)}
        return fields


class Large(Feature):
    rules = Rules
    traits = {"piled": 0.25, "laden": 0.4}  # noqa: RUF012

    @action(0.5, row=range(26), cell=range(1, 9))
    def dig(self, row, cell):
        self.world.grid[row][cell] = cell

    @action(0.3, row=range(26), sprite=SPRITE)
    def bury(self, row, sprite):
        self.world.grid[row][0] = sprite

    @action(change=[1, -1, 900, -200])
    def heap(self, change):
        _resize(self.world, change)

    @action(sprite=sprite_with("piled"), change=[1, -1, 900, -200])
    def heap_on(self, sprite, change):
        _resize(sprite, change)

    @action(2, sprite=sprite_with("laden"), crate=range(50))
    def load(self, sprite, crate):
        sprite.cargo[crate] += " of gold"

    def watch(self):
        for name, client in self.game.connected_clients().items():
            for holder in (client.world, *client.world.listed()):
                if hasattr(holder, "pile") and len(holder.pile) != holder.pile_size:
                    yield f"On {name}, a large field and a small one of one tick show in two frames"

    def describe(self, sprite, client):
        found = {"pile": getattr(sprite, "pile", None)}
        if "laden" in sprite.traits:
            is_hidden = sprite in self.world.listed() and not is_owner(client, sprite)
            found["owner-only cargo"] = EMPTY_HOLD if is_hidden else sprite.cargo
        return found

    def describe_world(self, world, client):
        return {"pile": world.pile, "grid": [row[1:] for row in world.grid]}


def _resize(holder, change):
    """It may cross the size at which a value counts as large, either way."""
    if change > 0:
        holder.pile.extend(range(holder.pile_size, holder.pile_size + change))
    else:
        del holder.pile[change:]
    holder.pile_size = len(holder.pile)
