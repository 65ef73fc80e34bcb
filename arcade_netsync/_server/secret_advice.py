"""Warnings about a field that is marked as a secret, and that clients can learn all the same."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter

from .._replication.server_entity import ServerEntity
from .._simulation.channels import LOOKS
from .._simulation.entity import WORLD_ID, entity_or_none
from .._simulation.layout import POSE_NAMES
from .._types import SpriteList
from .tracker import Tracker

log = logging.getLogger("arcade_netsync")

# Fewer sprites than this are not taken for a deck.
_LEAST_DECK = 5
# Starting numbers that one prefab may give a secret, as for the ammunition of a few weapons.
_MOST_NUMBERS = 4

_ON_THE_WORLD = (
    "%r of %s is owner_only, but a World has no owner, so no client ever gets it. Keep each "
    "player's own on a sprite that they own, or write net.field(initial, visible=rule)."
)
_SENT_ANYWAY = (
    "%r of %s is marked as a secret, but is also sent as part of the sprite's pose or Appearance. "
    "Hide the whole sprite with net.Interest(rule=...), or keep the secret under another name."
)
_IN_THE_PREFAB = (
    "%r of %s is a secret, but the prefab gives it its value, and every client runs the prefab, "
    "with the same arguments and dice. Start it blank, and assign to it after self.spawn()."
)
_SHUFFLED = (
    "%r of %s is a secret, but shuffling those sprites hides nothing: clients know in which order "
    "they were made, and can follow each one. Shuffle a plain list of the values, and give a "
    "sprite its value as it is dealt."
)


class SecretAdvice(Tracker):
    """Warns of each mistake once for each prefab."""

    def __init__(self) -> None:
        self._warned: set[tuple[str, str]] = set()
        self._labels: set[str] = set()
        # By prefab and field, the values that secrets have started with.
        self._blanks: dict[tuple[str, str], set[str]] = defaultdict(set)
        # The sprites with secrets that have come since the last snapshot.
        self._new: list[ServerEntity] = []

    def add(self, entity: ServerEntity) -> None:
        if entity.label not in self._labels:
            self._labels.add(entity.label)
            self._check_options(entity)
        if entity.layout.secret:
            self._check_blanks(entity)
            self._new.append(entity)

    def reordered(self, sprites: SpriteList) -> None:
        if self._blanks and not _is_sorted_by_height(sprites):
            deck = _cards_among(sprites)
            if _is_scrambled([each.id for each in deck]):
                self._warn_of_deck(deck[0])

    def capture(self, world_entity: ServerEntity) -> None:
        """Sprites may have been shuffled in a plain list, and then listed."""
        new, self._new = self._new, []
        if len(new) >= _LEAST_DECK:
            for sprites in dict.fromkeys(s for each in new for s in each.sprite.sprite_lists):
                self.reordered(sprites)

    def on_shuffle(self, items: Iterable[object]) -> None:
        """The server's dice are about to shuffle them."""
        if self._blanks and (deck := _cards_among(items)):
            self._warn_of_deck(deck[0])

    def _check_options(self, entity: ServerEntity) -> None:
        looks = LOOKS.values() if entity.traits.has_appearance else ()
        for name, options in entity.traits.fields:
            if options.owner_only and entity.id == WORLD_ID:
                self._warn(_ON_THE_WORLD, name, entity)
            elif (options.owner_only or options.visible) and name in (*POSE_NAMES, *looks):
                self._warn(_SENT_ANYWAY, name, entity)

    def _check_blanks(self, entity: ServerEntity) -> None:
        for number, raw in entity.blanks.items():
            name = entity.layout.names[number]
            seen = self._blanks[entity.label, name]
            if len(seen) <= _MOST_NUMBERS:
                seen.add(repr(raw))
            if len(seen) > (_MOST_NUMBERS if type(raw) in (int, float) else 1):
                self._warn(_IN_THE_PREFAB, name, entity)

    def _warn_of_deck(self, card: ServerEntity) -> None:
        self._warn(_SHUFFLED, card.layout.names[min(card.layout.secret)], card)

    def _warn(self, text: str, name: str, entity: ServerEntity) -> None:
        if (text, entity.label) not in self._warned:
            self._warned.add((text, entity.label))
            log.warning(text, name, entity.label)


def _cards_among(items: Iterable[object]) -> list[ServerEntity]:
    """Those that are no players and hold secrets, if there are enough and their secrets differ."""
    entities = filter(None, map(entity_or_none, items))
    cards = [each for each in entities if each.layout.secret and each.step is None]
    if len(cards) < _LEAST_DECK:
        return []
    return cards if len(set(map(_secrets_of, cards))) > 1 else []


def _secrets_of(entity: ServerEntity) -> str:
    return repr([attrgetter(entity.layout.names[n])(entity.holder) for n in entity.layout.secret])


def _is_scrambled(ids: list[int]) -> bool:
    """Reversing them, or moving one, is no shuffle."""
    rises = sum(one < other for one, other in pairwise(ids))
    return min(rises, len(ids) - 1 - rises) >= max(len(ids) // 5, 2)


def _is_sorted_by_height(sprites: SpriteList) -> bool:
    """As a game seen from above does in every tick, which gives nothing away."""
    for name in ("center_y", "bottom"):
        heights = list(map(attrgetter(name), sprites))
        if len(set(heights)) > len(heights) / 2 and sorted(heights) in (heights, heights[::-1]):
            return True
    return False
