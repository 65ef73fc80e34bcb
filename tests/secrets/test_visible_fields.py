"""`net.field(visible=rule)`: a client has the value only while the rule is true."""

import pytest

import arcade_netsync as net
from arcade_netsync.testing import Match
from tests.games import BAD_WIFI, LAG, Walk, add_thing, box, run_until, trace
from tests.secrets.wiretap import wiretap

KINDS = {
    "still": (),
    "interpolated": (net.Interpolated(),),
    "predicted by its owner": (net.Predicted(), net.Interpolated()),
    "predicted by everyone": (net.Predicted(everyone=True),),
}
EACH_KIND = pytest.mark.parametrize("components", KINDS.values(), ids=KINDS)


def safes(initial="", *components, **options):
    """Each thing has a `code`, which the peers in the server's `trusted` may know."""

    class Safes(Walk):
        def setup(self):
            super().setup()
            self.trusted, self.heard = [], []

        def thing_components(self):
            code = net.field(initial, visible=lambda _, peer: peer in self.trusted, **options)
            return *components, net.ServerAuthoritative(code=code, health=100)

        @net.prefab
        def label(self, thing):
            label = box()
            label.code = thing.code
            self.players.append(label)
            return label

        @net.on_change("code")
        def hear(self, thing, old, new):
            self.heard.append(new)

    return Safes


def codes(match):
    return [client.world.things[0].code for client in match.clients]


@EACH_KIND
def test_a_client_has_it_only_while_the_rule_is_true(components, monkeypatch):
    read = wiretap(monkeypatch)
    match = Match(safes("", *components), link=BAD_WIFI, check_determinism=True)
    world = match.server.world
    owner, other = world.net.peers
    thing = world.spawn(world.thing(), owner=owner)
    for code, trusted, expected in [
        ("alpha", [], ["", ""]),
        ("bravo", [other], ["", "bravo"]),
        ("bravo", [owner, other], ["bravo", "bravo"]),
        ("charlie", [owner], ["charlie", ""]),
        ("delta", [], ["", ""]),
    ]:
        thing.code, world.trusted = code, trusted
        match.run(0.8)
        assert codes(match) == expected
        assert match.differences() == []
    every_code = b"alpha", b"bravo", b"charlie", b"delta"
    sent = [[code for code in every_code if code in read[client]] for client in match.clients]
    assert sent == [[b"bravo", b"charlie"], [b"bravo"]]
    assert [c.world.heard for c in match.clients] == [["bravo", "charlie", ""], ["bravo", ""]]


@pytest.mark.parametrize("everyone", [False, True])
def test_a_secret_that_rests_costs_no_corrections(everyone):
    match = Match(safes("", net.Predicted(everyone=everyone)), link=LAG)
    world = match.server.world
    for peer in world.net.peers:
        world.spawn(world.thing(), owner=peer).code = "alpha"
    world.trusted = world.net.peers[:1]
    match.run(1)
    verdicts = [session.verdicts for session in match.server._server.sessions.values()]
    assert not any(trace(match, lambda: any(each.is_correcting for each in verdicts), 0.5))


def test_others_cannot_tell_that_it_changes_or_who_has_it():
    def bytes_to_the_outsider(busy):
        match = Match(safes(), link=LAG)
        world, thing = match.server.world, add_thing(match)
        for step in range(10):
            if busy:
                thing.code, world.trusted = "x" * step, world.net.peers[: step % 2]
            match.run(0.1)
        return match.clients[1]._client.dialer.bytes_received

    assert bytes_to_the_outsider(busy=True) == bytes_to_the_outsider(busy=False)


def test_a_worlds_field_takes_a_method_as_its_rule():
    class Spies(net.World):
        spy = net.field(None)

        def is_spy(self, peer):
            return peer is self.spy

        word = net.field("?", visible=is_spy)

    match = Match(Spies, link=BAD_WIFI)
    world = match.server.world
    for spy, expected in zip(world.net.peers, [["fog", "?"], ["?", "fog"]], strict=True):
        world.word, world.spy = "fog", spy
        match.run(0.8)
        assert [client.world.word for client in match.clients] == expected
    assert match.join().world.word == "?"
    assert match.differences() == []


@EACH_KIND
def test_a_large_value_comes_and_goes(components, monkeypatch):
    read, fog = wiretap(monkeypatch), ["fog"] * 400
    match = Match(safes(fog, *components), link=BAD_WIFI)
    world = match.server.world
    thing = world.spawn(world.thing(), owner=world.net.peers[0])
    for place, is_trusted in enumerate([True, True, False, True, False]):
        thing.code[place] = f"gold{place}"
        world.trusted = world.net.peers[:is_trusted]
        match.run(0.8)
        assert codes(match) == [thing.code if is_trusted else fog, fog]
    assert b"gold3" in read[match.clients[0]] and b"gold4" not in read[match.clients[0]]
    assert b"gold" not in read[match.clients[1]]


def test_a_gliding_value_jumps_when_it_is_shown_or_hidden():
    match = Match(safes(0.0, net.Interpolated(), interpolate=True, precision=0.5), 1, LAG)
    world, thing, seen = match.server.world, add_thing(match), []
    thing.code = 80.0
    match.run(0.5)
    for is_trusted, seconds in (True, 0.5), (False, 0.05), (True, 0.5), (False, 0.5):
        world.trusted = world.net.peers[:is_trusted]
        seen += trace(match, lambda: codes(match)[0], seconds)
    assert set(seen) == {0, 80}
    assert match.clients[0].world.heard == [80, 0, 80, 0]


def test_a_reference_in_it_does_not_come_back_with_its_sprite():
    match = Match(safes(None), clients=1, link=LAG)
    world, thing, target = match.server.world, add_thing(match), add_thing(match)
    thing.code, world.trusted = [target], world.net.peers
    match.run(0.5)
    assert codes(match) == [[match.clients[0].world.things[1]]]
    world.trusted = []
    match.run(0.5)
    target.kill()
    match.run(0.5)
    assert codes(match) == [None]


def test_a_sprite_that_returns_to_view_has_not_kept_it():
    match = Match(safes("", net.Interest(distance=300)), clients=1, link=LAG)
    world, thing = match.server.world, add_thing(match, (400, 300))
    world.spawn(world.label(thing))  # It keeps the client's sprite while that is out of view.
    thing.code = "alpha"
    for x, is_trusted in (400, True), (4000, True), (400, False):
        thing.center_x, world.trusted = x, world.net.peers[:is_trusted]
        match.run(0.5)
    assert codes(match) == [""]


def test_last_values_and_stand_ins_obey_the_rule(monkeypatch):
    read = wiretap(monkeypatch)
    match = Match(safes(), link=LAG)
    world, thing = match.server.world, add_thing(match)
    world.trusted = world.net.peers[1:]
    match.run(0.5)
    thing.code, world.trusted = "alpha", world.net.peers[:1]
    world.spawn(world.label(thing))
    thing.kill()
    match.join()
    match.run(0.5)
    assert [b"alpha" in read[client] for client in match.clients] == [True, False, False]
    assert [client.world.heard for client in match.clients] == [["alpha"], [], []]


def test_a_step_function_may_write_it_where_it_is_withheld():
    class Counting(Walk):
        def player(self):
            sprite = super().player()
            steps = net.field(0, visible=lambda sprite, peer: net.owner(sprite) is peer)
            predicted = net.Predicted(self.move, state=["steps"], everyone=True)
            net.attach(sprite, predicted, net.ServerAuthoritative(steps=steps))
            return sprite

        def move(self, sprite, controls, dt):
            sprite.steps += controls.fire

    match = Match(Counting, link=LAG, check_determinism=True)
    match.run(0.5)
    owner, other = match.clients
    corrections, owner.controls.fire = owner.stats.corrections, True
    match.run(0.7)
    assert [client.world.players[0].steps for client in (owner, other)] == [1, 0]
    assert owner.stats.corrections == corrections


def test_players_on_one_couch_share_what_any_of_them_may_see():
    match = Match(safes(), clients=1, link=LAG)
    world, second = match.server.world, match.clients[0].add_player()
    run_until(match, lambda: len(world.net.peers) == 2)
    add_thing(match).code, world.trusted = "alpha", world.net.peers[1:]
    match.run(0.5)
    assert codes(match) == ["alpha"]
    second.leave()
    match.run(0.7)
    assert codes(match) == [""]


def test_the_servers_recording_has_it_and_a_clients_has_what_that_was_sent(tmp_path):
    world_class = safes("", net.Interpolated())
    with Match(world_class, clients=0, record=tmp_path / "server") as match:
        match.join(record=tmp_path / "client")
        world, thing = match.server.world, add_thing(match)
        for thing.code, is_trusted in ("alpha", False), ("bravo", True), ("charlie", False):
            world.trusted = world.net.peers[:is_trusted]
            match.run(1)
    for name, expected in ("server", ["bravo", "alpha", "charlie"]), ("client", ["bravo", "", ""]):
        with net.NetworkManager.play(world_class, tmp_path / name) as viewer:
            for before_the_end, code in zip((1.5, 2.5, 0.5), expected, strict=True):
                viewer.playback.seek(viewer.playback.duration - before_the_end)
                viewer.update(1 / 60)
                assert viewer.world.things[0].code == code


def test_differences_report_a_value_that_should_be_hidden():
    match = Match(safes(), clients=1)
    add_thing(match).code, match.server.world.trusted = "alpha", match.server.world.net.peers
    match.run(0.5)
    match.server.world.trusted = []
    [difference] = match.differences()
    assert "'code' of thing (id 4) is hidden by its rule, but is 'alpha' here" in difference


@pytest.mark.parametrize("rule", [True, "owner", lambda peer: True])
def test_a_rule_that_is_written_wrongly_is_an_error(rule):
    with pytest.raises(net.UsageError, match="function of a sprite and a peer"):
        net.field(0, visible=rule)


def test_a_rule_and_owner_only_together_are_an_error():
    with pytest.raises(net.UsageError, match="not both"):
        net.field(0, owner_only=True, visible=lambda sprite, peer: True)
