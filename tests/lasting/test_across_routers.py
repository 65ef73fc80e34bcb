"""A new host on a local network, and by a join code behind every pair of routers."""

import pytest

import arcade_netsync as net
from tests.connecting.internet import RELAY_NAME, ROUTERS, Internet
from tests.lasting.games import all_play, servers_of

# Seconds. Few frames make these tests cheap.
FRAME = 1 / 30
KINDS = list(ROUTERS)


class Party(net.World):
    joins = net.field(0)

    def on_join(self, peer):
        self.joins += 1


def until_all_play(internet):
    start = internet.time
    while not all_play(internet.running):
        assert internet.time - start < 12, [each.error for each in internet.running]
        internet.step(FRAME)
    return internet.time - start


def party(*kinds, **settings):
    """A host, and a guest behind each of these routers."""
    internet = Internet(takes_tunnels=True)
    host = internet.machine().host(Party, relay=RELAY_NAME, migrate=True, **settings)
    internet.until(lambda: host.code)
    guests = [internet.guest(internet.machine(kind), host, Party) for kind in kinds]
    internet.run(0.7, FRAME)
    return internet, host, guests


def end(internet, host, crashes):
    internet.running.remove(host)
    if not crashes:
        host.close()


@pytest.mark.parametrize("kinds", list(zip(KINDS[::2], KINDS[1::2], strict=True)), ids="/".join)
def test_the_match_goes_on_behind_each_kind_of_router(kinds):
    """The first host crashes, and the second quits. The benchmark `new_host` has every pair."""
    internet, host, guests = party(*kinds)
    code = host.code
    end(internet, host, crashes=True)
    assert until_all_play(internet) < 6
    internet.run(0.7, FRAME)
    heir, other = sorted(guests, key=lambda each: each.server is None)
    end(internet, heir, crashes=False)
    until_all_play(internet)
    internet.until(lambda: other.server.code)
    assert (other.server.code, other.world.joins) == (code, 3)


@pytest.mark.parametrize("kinds", [("cone", "cgnat"), ("no-udp", "no-udp")], ids="/".join)
def test_after_a_goodbye_play_resumes_in_time_and_the_code_lets_a_newcomer_in(kinds, tmp_path):
    internet, host, guests = party(*kinds, key_file=tmp_path / "key")
    code = host.code
    end(internet, host, crashes=False)
    assert until_all_play(internet) < 1.5
    newcomer = internet.machine().join(code, Party, relay=RELAY_NAME)
    internet.until(lambda: newcomer.connected)
    assert newcomer.world.joins == 4 and [each.code for each in guests] == [code] * 2


@pytest.mark.parametrize(
    ("others", "cut"), [(0, "from all"), (0, "from the host"), (1, "from the host")]
)
def test_an_heir_that_is_cut_off_takes_nothing_over(others, cut):
    internet, host, _ = party()
    machine = internet.machine()
    heir = internet.guest(machine, host, Party)
    for _ in range(others):
        internet.guest(internet.machine(), host, Party)
    internet.run(0.7, FRAME)
    internet.takes_tunnels = False
    if cut == "from all":
        machine.home.udp_in = False
    else:
        heir._client.dialer._read = lambda line, now: None
    for _ in range(65):
        internet.step(0.1)
        assert servers_of(internet.running) == [host.server]


@pytest.mark.parametrize("trouble", ["frozen", "offline", "simulated"])
def test_a_host_that_comes_back_joins_its_heir_by_the_code(trouble):
    internet, host, _ = party("symmetric", "cgnat")
    home, server, code = list(internet.homes.values())[1], host.server, host.code
    internet.takes_tunnels = False
    if trouble == "frozen":
        internet.running.remove(host)
    home.udp_in = home.udp_out = trouble != "offline"
    server.link = net.Link(loss=1) if trouble == "simulated" else None
    internet.run(7, 0.1)
    home.udp_in, home.udp_out, server.link = True, True, None
    if trouble == "frozen":
        internet.running.append(host)
        host.update(7)
    until_all_play(internet)
    assert (host.server, host.code, host.world.joins) == (None, code, 3)


def test_on_a_local_network_the_heir_is_listed():
    internet = Internet()
    home = internet.machine().home
    host = home.machine().host(Party, migrate=True, listed="Party")
    guests = [home.machine().join(host.address, Party) for _ in range(3)]
    internet.run(1.5, FRAME)
    end(internet, host, crashes=True)
    assert until_all_play(internet) < 4
    [heir] = [each for each in guests if each.server]
    finder = home.machine().find(Party)
    internet.until(lambda: finder.games)
    assert [(each.title, each.address.split(":")[1]) for each in finder.games] == [
        ("Party", heir.address.split(":")[1])
    ]


def test_an_heir_that_nobody_can_reach_leaves_it_to_the_next():
    internet = Internet()
    host = internet.machine("public").host(Party, migrate=True)
    guests = []
    for kind in ("symmetric", "public", "cone"):
        guests.append(internet.machine(kind).join(host.address, Party))
        internet.run(0.7, FRAME)
    end(internet, host, crashes=True)
    until_all_play(internet)
    assert [each.server is not None for each in guests] == [False, True, False]


def test_guests_rejoin_by_the_code_when_the_host_restarts_from_its_save(tmp_path):
    internet = Internet()
    machine = internet.machine()
    server = internet.host(machine, Party, save=tmp_path / "game")
    guest = internet.guest(internet.machine("symmetric"), server, Party)
    server.world.net.save()
    internet.run(0.2)
    internet.running.remove(server)
    server._serving.crash()
    internet.run(2, FRAME)
    assert internet.host(machine, Party, save=tmp_path / "game").code == guest.code
    internet.until(lambda: guest.connected)
    assert guest.world.joins == 1


@pytest.mark.parametrize("relay", [None, RELAY_NAME])
def test_a_host_that_crashed_and_goes_on_from_its_save_joins_its_heir(tmp_path, relay):
    internet = Internet()
    home = internet.machine().home
    machine, own = home.machine(), {"identity_file": tmp_path / "me", "save": tmp_path / "game"}
    host = machine.host(Party, migrate=True, relay=relay, **own)
    internet.run(0.5, FRAME)
    guest = home.machine().join(host.code or host.address, Party, relay=relay)
    internet.run(1, FRAME)
    host.server.world.net.save()
    internet.run(0.3, FRAME)
    internet.running.remove(host)
    host.server._serving.crash()
    until_all_play(internet)
    guest.server.world.joins = 77
    again = machine.host(Party, migrate=True, relay=relay, **own)
    until_all_play(internet)
    assert (again.server, again.world.joins, again.world.net.me.id) == (None, 77, 1)
