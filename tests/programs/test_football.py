"""What a second footballer notices. The game's engine is tested with the other engines."""

from arcade_netsync_demo.football import CENTER, Football

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, on_server


def test_everyone_hears_a_kick_once():
    match = Match(Football, link=BAD_WIFI)
    kicker, sounds = match.clients[0], [[], []]
    for client, heard in zip(match.clients, sounds, strict=True):
        client.world.play = heard.append
    net.teleport(on_server(match, kicker), (CENTER[0], CENTER[1] - 40))
    match.run(0.5)
    kicker.controls.kick = True
    match.run(0.7)
    assert sounds == [["hit2"], ["hit2"]]
    match.server.world.net.paused = True
    match.run(1)
    assert match.differences() == []
