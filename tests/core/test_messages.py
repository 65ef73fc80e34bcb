import enum
from dataclasses import dataclass

import arcade
import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, on_server


class Team(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Chat:
    text: str


@dataclass
class Order:
    team: Team
    path: list[tuple[float, float]]
    notes: dict[str, Chat | None]
    target: arcade.Sprite | None = None
    by: net.Peer | None = None


@dataclass
class Vote:
    stars: int

    def __post_init__(self):
        if self.stars > 5:
            raise ValueError("too many stars")


class Talk(Walk):
    def setup(self):
        super().setup()
        self.heard = []

    @net.on_server(Chat)
    def on_chat(self, chat, peer):
        self.heard.append((peer.id, chat.text))

    @net.on_client(Chat)
    def on_reply(self, chat):
        self.heard.append(chat.text)

    @net.on_client(Order)
    def on_order(self, order):
        self.heard.append(order)

    @net.on_server(Vote)
    def on_vote(self, vote, peer):
        self.heard.append(vote)


def test_messages_arrive_once_and_in_order_both_ways():
    match = Match(Talk, link=net.Link(0.15, 0.05, 0.2, duplicate=0.2))
    texts = [f"{n} é🎲" for n in range(100)]
    for text in texts:
        match.clients[1].world.net.send(Chat(text))
        match.server.world.net.send(Chat(text))
        match.step()
    match.run(4)
    assert match.server.world.heard == [(2, text) for text in texts]
    assert match.clients[0].world.heard == match.clients[1].world.heard == texts


def test_a_message_can_go_to_some_peers_only():
    match = Match(Talk, clients=3)
    first, _, third = match.server.world.net.peers
    match.server.world.net.send(Chat("one"), to=first)
    match.server.world.net.send(Chat("two"), to=[first, third])
    match.run(0.5)
    assert [client.world.heard for client in match.clients] == [["one", "two"], [], ["two"]]


def test_a_message_keeps_its_types_and_points_at_this_sides_sprites():
    match = Match(Talk, link=LAG)
    client = match.clients[0]
    sprite = on_server(match, client)
    plain = Team.BLUE, [(1.0, 2.5)], {"a": Chat("b"), "c": None}
    match.server.world.net.send(Order(*plain, sprite, net.owner(sprite)))
    match.run(0.5)
    assert client.world.heard == [Order(*plain, client.world.net.player, client.world.net.me)]


def test_a_message_sent_before_the_connection_exists_waits_for_it():
    match = Match(Talk, clients=0, link=BAD_WIFI)
    match.join(wait=False).world.net.send(Chat("ready"))
    match.run(4)
    assert match.server.world.heard == [(1, "ready")]


def test_a_message_sent_in_on_join_finds_the_match_loaded():
    class Greeting(Talk):
        def on_join(self, peer):
            super().on_join(peer)
            self.net.send(Order(Team.RED, [], {}, self.net.owned_by(peer)[0]), to=peer)

    match = Match(Greeting, clients=1, link=BAD_WIFI)
    match.run(1)
    world = match.clients[0].world
    assert world.heard[0].target is world.net.player is not None


def test_a_last_message_arrives_before_the_goodbye():
    match = Match(Talk, link=LAG)
    match.clients[0].world.net.send(Chat("bye"))
    match.clients[0].close()
    match.run(1)
    match.server.world.net.send(Chat("closing"))
    match.server.close()
    match.run(1)
    assert match.server.world.heard == [(1, "bye")]
    assert match.clients[1].world.heard == ["closing"]


def test_a_message_sent_from_a_step_function_is_not_repeated_by_replays():
    class Shouter(Talk):
        def move(self, sprite, controls, dt):
            if controls.fire and not self.is_server:
                self.net.send(Chat("fire"))

        def on_tick(self, dt):
            for player in self.players:
                player.health += 1

    match = Match(Shouter, clients=1, link=LAG)
    match.run(1)
    match.clients[0].controls.fire = True
    match.run(1)
    assert match.clients[0].stats.corrections > 20
    assert match.server.world.heard == [(1, "fire")]


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        (Chat(5), "Chat.text must be str, not int"),
        (Vote(True), "Vote.stars must be int, not bool"),
        (Vote(3.0), "Vote.stars must be int, not float. Annotate it as float, .* mouse"),
        (Order(Team.RED, [], {}), r"@net.on_server\(Order\)"),
        ("hello", "instance of a dataclass"),
        (Chat("x" * 3_000_000), "Send it in parts"),
    ],
)
def test_a_wrong_message_is_refused_where_it_is_sent(message, complaint):
    match = Match(Talk, clients=1)
    with pytest.raises(net.UsageError, match=complaint):
        match.clients[0].world.net.send(message)
    match.run(0.2)
    assert match.clients[0].connected


def test_a_messages_own_check_runs_on_the_server():
    match, vote = Match(Talk), Vote(5)
    vote.stars = 500
    match.clients[0].world.net.send(vote)
    match.run(1)
    assert match.server.world.heard == []
    assert "too many stars" in str(match.clients[0].error)
    assert match.clients[1].connected
