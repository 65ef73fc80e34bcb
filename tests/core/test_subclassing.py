"""A World is subclassed as any class is."""

from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import Walk


@dataclass
class Chat:
    text: str


class Talk(Walk):
    said = ""

    @net.on_server(Chat)
    def on_chat(self, chat, peer):
        self.net.send(Chat(chat.text + "?"))

    @net.on_client(Chat)
    def on_reply(self, chat):
        self.said = chat.text


def test_an_overridden_handler_runs_and_can_call_its_base():
    class Loud(Talk):
        def on_chat(self, chat, peer):
            super().on_chat(Chat(chat.text.upper()), peer)

        def on_reply(self, chat):
            self.said = chat.text + "!"

    match = Match(type("Louder", (Loud,), {}), clients=1)
    match.clients[0].world.net.send(Chat("hi"))
    match.run(0.3)
    assert match.clients[0].world.said == "HI?!"


def test_a_prefab_is_extended_with_super_whether_or_not_it_is_marked():
    class Red(Walk):
        @net.prefab
        def player(self):
            sprite = super().player()
            sprite.color = arcade.color.RED
            net.attach(sprite, net.ServerAuthoritative(mana=5))
            return sprite

    class Big(Red):
        def player(self):
            sprite = super().player()
            sprite.scale = 2
            return sprite

    match = Match(Big, clients=1)
    match.server.world.players[0].mana = 9
    match.run(0.3)
    (player,) = match.clients[0].world.players
    assert (player.color, player.width, player.health, player.mana) == (
        arcade.color.RED,
        64,
        100,
        9,
    )


def test_a_recipe_that_is_taken_for_its_sprite_says_what_to_write():
    class Confused(Walk):
        @net.prefab
        def hero(self):
            sprite = self.player()
            sprite.color = arcade.color.RED
            return sprite

    world = Match(Confused, clients=0).server.world
    with pytest.raises(net.UsageError, match=r"gives a recipe.*super\(\).player\(\)"):
        world.spawn(world.hero())
