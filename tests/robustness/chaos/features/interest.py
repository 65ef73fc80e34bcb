"""Sprites that are hidden by a rule, or by their distance."""

import arcade_netsync as net
from arcade_netsync._simulation.entity import entity_or_none

from ..feature import PEER_OR_NONE, Feature, action, sprite_with
from ..world import Chaos
from .owners import is_owner, names_on


class Rules(Chaos):
    def equip(self, sprite):
        super().equip(sprite)
        sprite.hidden_from = None

    def components(self, sprite):
        options = {"rule": self.may_see} if "shy" in sprite.traits else {}
        options |= {"distance": 90} if "far" in sprite.traits else {}
        return super().components(sprite) + ([net.Interest(**options)] if options else [])

    def may_see(self, sprite, peer):
        return sprite.hidden_from != peer.name


class Interest(Feature):
    rules = Rules
    traits = {"shy": 0.4, "far": 0.25}  # noqa: RUF012

    @action(2.5, sprite=sprite_with("shy"), peer=PEER_OR_NONE)
    def hide(self, sprite, peer):
        sprite.hidden_from = peer and peer.name

    def may_see(self, client, sprite):
        entity = entity_or_none(sprite)
        # A prefab's other sprites, and what is carried, also go by another sprite's interest.
        if "." in sprite.name or entity.mount is not None:
            return None
        if is_owner(client, sprite):
            return True
        if names_on(client) == [sprite.hidden_from]:
            return False
        if sprite.hidden_from in names_on(client) and getattr(entity, "zone", None):
            return None  # The screen's other players may be in another zone.
        return None if "far" in sprite.traits else True
