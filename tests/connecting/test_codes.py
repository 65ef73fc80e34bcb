"""Join codes as people type them, and what a player is told when one leads nowhere."""

import re
from unittest import mock

import pytest

import arcade_netsync as net
from arcade_netsync._relay import messages
from tests.connecting.internet import HALF_DEAD_NAME, RELAY_NAME, Internet
from tests.games import Crates, Walk
from tests.programs.running import ROOT

KEY_FILE = ROOT / "tests" / "tools" / "format-1.key"
NO_CODE = "REW3K-5K6MQ"


def failure(internet, machine, address, **settings):
    """What a guest is told, which must come within seconds."""
    client = machine.join(address, **{"relay": RELAY_NAME, **settings})
    assert internet.until(lambda: client.error) < 4.1
    return str(client.error)


def test_the_code_is_none_until_the_relay_answers_and_stays_with_a_key_file():
    internet, codes = Internet(), []
    for settings in ({"key_file": KEY_FILE}, {"key_file": KEY_FILE}, {}):
        with internet.machine().serve(relay=RELAY_NAME, **settings) as server:
            assert server.code is None
            assert internet.until(lambda server=server: server.code) < 0.2
            codes.append(server.code)
    # People write codes down, so a later release must give this key file the same one.
    assert codes[:2] == ["G8SC3-NW6M5"] * 2
    assert re.fullmatch("[0-9A-HJKMNP-TV-Z]{5}-[0-9A-HJKMNP-TV-Z]{5}", codes[2])
    assert codes[2] != codes[0]
    assert internet.host(internet.machine(), Crates, key_file=KEY_FILE).code != codes[0]


@pytest.mark.parametrize(
    "typed",
    [
        "AB0C1-D1E0F",
        "ab0c1d1e0f",
        " ab0c1 d1e0f\r\n",
        "A B 0 C 1 - D 1 E 0 F",
        "ABOCI-DLEoF",
        "aboci\N{EN DASH}dleof",
        "AB0C1_D1E0F",
        '"AB0C1-D1E0F".',
        "\ufeffAB0C1\u200b-\u00a0D1E0F",
        "\uff21B\uff10C1-D1E0F",
    ],
)
@pytest.mark.parametrize("relay_typed_too", [False, True])
def test_a_code_is_read_as_people_type_it(typed, relay_typed_too):
    machine = Internet().machine()
    if relay_typed_too:
        client = machine.join(f"{typed} @ Relay.Example ")
    else:
        client = machine.join(typed, relay=RELAY_NAME)
    assert client.address == "AB0C1-D1E0F"


def test_a_sloppy_code_joins():
    internet = Internet()
    server = internet.host(internet.machine())
    typed = server.code.lower().replace("-", " ").replace("0", "o").replace("1", "l")
    client = internet.machine().join(f"{typed}@{RELAY_NAME}")
    internet.until(lambda: client.connected)


def test_a_machine_with_a_name_like_a_code_can_still_be_dialled():
    machine = Internet().machine()
    assert machine.join("gameserver").address == "gameserver:7777"
    assert machine.join("gameserver:7777", relay=RELAY_NAME).address == "gameserver:7777"


def test_a_code_with_no_relay_or_a_wrong_length_is_explained():
    internet = Internet()
    machine = internet.machine()
    with pytest.raises(net.UsageError, match="The join code REW3K-5K6MQ needs its host's relay"):
        machine.join("rew3k 5k6mq")
    assert "needs its host's relay" in failure(internet, machine, NO_CODE, relay=None)
    assert "ten letters and digits" in failure(internet, machine, NO_CODE[:-1])
    with pytest.raises(net.UsageError, match="ten letters and digits"):
        machine.join("REW3K 5K6M", relay=RELAY_NAME)


@pytest.mark.parametrize(
    "settings", [{"relay": "a b"}, {"relay": 7778}, {"listed": True}, {"open_port": "yes"}]
)
def test_a_bad_setting_is_refused(settings):
    with pytest.raises(net.UsageError, match=r"not an address|must be"):
        Internet().machine().serve(**settings)


def test_no_such_code():
    internet = Internet()
    with internet.host(internet.machine()) as ended:
        pass
    for code in (NO_CODE, ended.code):
        assert failure(internet, internet.machine(), code).startswith("No such code")


@pytest.mark.parametrize("timeout", [1, 10])
def test_a_relay_that_is_down_or_a_home_with_no_udp_is_named(timeout, caplog):
    internet = Internet()
    closed = internet.machine("no-udp")
    server = closed.serve(relay=RELAY_NAME)
    assert internet.until(lambda: server.problems) < 4.1
    told = [*server.problems, failure(internet, closed, NO_CODE, connect_timeout=timeout)]
    internet.stop_relay()
    told.append(failure(internet, internet.machine(), NO_CODE, connect_timeout=timeout))
    for text in told:
        assert text.startswith("The relay does not answer at relay.example:7778.")
        assert "let no UDP out" in text
    assert (server.connected, server.code) == (True, None)
    assert caplog.text.count("The relay does not answer") == 3


def test_a_relay_whose_name_is_unknown():
    internet = Internet()
    server = internet.machine().serve(relay="typo.example")
    told = failure(internet, internet.machine(), NO_CODE, relay="typo.example")
    assert [told] == server.problems == ["Cannot find the relay. Unknown host 'typo.example'."]


def test_a_full_relay_says_so_and_takes_the_host_once_there_is_room():
    internet = Internet(rooms=1, guests=1)
    first = internet.host(internet.machine("symmetric"))
    second = internet.machine().serve(relay=RELAY_NAME)
    internet.guest(internet.machine(), first)
    assert failure(internet, internet.machine(), first.code).startswith("The relay is full")
    assert internet.until(lambda: second.problems) < 4
    assert second.problems[0].startswith("The relay is full")
    first.close()
    internet.until(lambda: second.code)
    assert second.problems == []


def test_another_server_under_the_code_is_refused_before_it_hears_the_password():
    internet = Internet()
    with mock.patch("arcade_netsync._relay.registration.code_of", lambda *_: NO_CODE):
        tokens = []
        impostor = internet.host(internet.machine(), check_token=tokens.append)
    told = failure(internet, internet.machine(), impostor.code, password="secret", token="secret")
    assert told.startswith("Another server answered to that code")
    internet.run(1)
    assert tokens == []


def test_a_code_of_another_game_or_version_is_named():
    class Newer(Walk):
        score = net.field(0)

    internet = Internet()
    code = internet.host(internet.machine()).code
    assert "of another game" in failure(internet, internet.machine(), code, world=Crates)
    assert "only this game has score" in failure(internet, internet.machine(), code, world=Newer)


def test_a_relay_of_another_version_is_named():
    internet, encode = Internet(), messages.encode
    with mock.patch.object(messages, "encode", lambda m: b"\xe1\x09" + encode(m)[2:]):
        assert "speaks another version" in failure(internet, internet.machine(), NO_CODE)


def test_a_host_that_has_just_crashed_is_named():
    internet = Internet()
    server = internet.host(internet.machine())
    internet.running.remove(server)
    told = failure(internet, internet.machine(), server.code, connect_timeout=3)
    assert "its host does not answer" in told


@pytest.mark.parametrize("address", ["192.168.1.9", NO_CODE])
def test_a_send_that_the_system_refuses_is_not_blamed_on_the_server(address):
    internet = Internet()
    machine = internet.machine()
    machine.refuses = lambda to: True
    told = failure(internet, machine, address, connect_timeout=2)
    assert "could not send to it (No route to host)" in told
    assert "Privacy & Security > Local Network" in told
    assert "firewall" not in told


def test_a_send_that_was_refused_long_ago_is_not_blamed_for_a_silent_relay():
    internet = Internet()
    machine = internet.machine()
    machine.refuses = lambda to: internet.time < 1
    server = internet.host(machine)
    internet.stop_relay()
    internet.until(lambda: server.problems)
    assert "could not send" not in server.problems[0]


def test_a_relay_with_one_dead_address_serves_on_the_other():
    internet = Internet()
    server = internet.host(internet.machine(), relay=HALF_DEAD_NAME, listed="Ada's game")
    finder = internet.machine().find(relay=HALF_DEAD_NAME)
    internet.until(lambda: finder.games)
    client = internet.machine().join(finder.games[0].address)
    internet.until(lambda: client.connected)
    assert server.problems == finder.problems == []
    assert "No such code" in failure(internet, internet.machine(), NO_CODE, relay=HALF_DEAD_NAME)
