"""Real routers, a real relay and a real miniupnpd. `tests.benchmarks.homes` times the same."""

import signal

import pytest

from tests.connecting.lab import RELAY, ROLES
from tests.programs.running import PATIENCE, eventually


def join(lab, machine, address):
    (result,) = lab.python(machine, *ROLES, "join", address).finish()
    return result


def code_of(server):
    return f"{server.first_report()['code']}@{RELAY}"


def wait_for_echoes(guest, relayed):
    """Until two more reports have come, so that at least one is of the time after the call."""
    seen = len(guest.reports())

    def resumed():
        assert guest.process.poll() is None, guest.output
        reports = guest.reports()
        return len(reports) > seen + 1 and reports[-1]["relayed"] == relayed and reports[-1]

    assert eventually(resumed, lambda: guest.output)["whole"]


@pytest.mark.parametrize("kinds", [("cone", "cgnat"), ("symmetric", "public")], ids="/".join)
def test_a_pair_goes_direct_and_outlives_the_relay(lab, kinds):
    lab = lab(*kinds, delay=10)
    relay = lab.relay()
    guest = lab.python("b", *ROLES, "count", code_of(lab.server("a", "--relay", RELAY)))
    wait_for_echoes(guest, relayed=False)
    relay.process.kill()
    wait_for_echoes(guest, relayed=False)


def test_a_relayed_pair_resumes_after_a_restart_and_after_each_router_forgets(lab):
    lab = lab("symmetric", "cgnat-sym", delay=10, loss=2)
    relay = lab.relay()
    guest = lab.python("b", *ROLES, "count", code_of(lab.server("a", "--relay", RELAY)))
    wait_for_echoes(guest, relayed=True)
    relay.process.kill()
    relay.process.wait()
    lab.relay()
    wait_for_echoes(guest, relayed=True)
    for router in ("ra", "cb"):
        lab.run(router, "conntrack", "--flush")
        wait_for_echoes(guest, relayed=True)


def test_a_guest_in_the_same_home_goes_direct_and_one_with_no_udp_is_relayed(lab):
    lab = lab("symmetric", "no-udp")
    lab.relay()
    code = code_of(lab.server("a", "--relay", RELAY))
    wait_for_echoes(lab.python("a2", *ROLES, "count", code), relayed=False)
    wait_for_echoes(lab.python("b", *ROLES, "count", code), relayed=True)


def test_a_server_that_cannot_send_says_why(lab):
    lab = lab("cone", "cone")
    on_loopback = lab.server("a", "127.0.0.1:0", "--relay", RELAY)
    assert "listens on 127.0.0.1 cannot reach" in on_loopback.first_report()["problems"][0]
    # Linux then refuses to send with the same error as a Mac without its permission.
    lab.run("b", "ip", "route", "add", "unreachable", RELAY)
    assert "Local Network" in join(lab, "b", f"REW3K-5K6MQ@{RELAY}")["error"]


@pytest.mark.parametrize("default_route", [True, False])
def test_two_servers_on_one_machine_are_found_from_another(lab, default_route):
    lab = lab("cone", "cone")
    for machine in () if default_route else ("a", "a2"):
        lab.run(machine, "ip", "route", "delete", "default")
    first = lab.server("a", "--listed", "One")
    lab.server("a", "192.168.1.2:7800", "--listed", "Two")
    lab.server("a", "127.0.0.1:7801", "--listed", "Private")
    games = {"One": "192.168.1.2:7777", "Two": "192.168.1.2:7800"}

    def sees(finder, expected):
        eventually(lambda: [r["games"] for r in finder.reports()[-1:]] == [expected])

    finder = lab.python("a2", *ROLES, "find")
    sees(finder, games)
    sees(lab.python("a", *ROLES, "find"), {**games, "Private": "127.0.0.1:7801"})
    assert join(lab, "a2", games["One"])["error"] is None
    first.process.kill()
    sees(finder, {"Two": games["Two"]})


def test_a_port_is_mapped_joined_through_and_closed_again(lab):
    def mapped():
        return lab.run("ra", "nft", "list", "chain", "inet", "home", "prerouting_miniupnpd")

    lab = lab("upnp", "symmetric")
    # The second machine finds the usual port taken.
    servers = [lab.server(machine, "--open-port") for machine in ("a", "a2")]
    addresses = [server.first_report()["public_address"] for server in servers]
    assert addresses == ["11.0.0.1:7777", "11.0.0.1:7778"]
    assert mapped().count("dnat") == 2
    for server, address, stop in zip(servers, addresses, ("SIGTERM", "SIGHUP"), strict=True):
        assert join(lab, "b", address)["error"] is None
        server.wait_for("joined from .*198.51.100.12")
        server.process.send_signal(getattr(signal, stop))
        assert server.process.wait(PATIENCE) == 0
    assert "dnat" not in mapped()
    (unclosed,) = lab.python("a", *ROLES, "open_port").finish()
    assert unclosed["address"] == "11.0.0.1:7777"
    assert "dnat" not in mapped()


def test_no_upnp_and_a_shared_address_each_say_what_to_do(lab):
    lab = lab("cone", "upnp-cgnat")
    told = {}
    for machine in ("a", "b"):
        ready = lab.server(machine, "--open-port").first_report()
        assert ready["public_address"] is None
        (told[machine],) = ready["problems"]
    assert "Turn on UPnP" in told["a"]
    assert "forward UDP port 7777" in told["a"]
    assert "your provider shares one" in told["b"]
    assert "Use a relay" in told["b"]


def test_a_guest_takes_over_from_a_host_that_is_killed_and_the_code_still_works(lab):
    lab = lab("symmetric", "cgnat", delay=10)
    lab.relay()
    server = lab.server("a", "--relay", RELAY, "--migrate")
    code, first = code_of(server), server.first_report()["fingerprint"]
    guests = [lab.python(machine, *ROLES, "stay", code) for machine in ("b", "a2")]

    def latest():
        return [each.reports()[-1] for each in guests if each.reports()]

    eventually(lambda: sum(each["connected"] for each in latest()) == 2)
    beat = latest()[0]["beat"]
    eventually(lambda: latest()[0]["beat"] > beat + 2)  # The heirs have their images.
    server.process.kill()
    eventually(
        lambda: all(each["connected"] and each["server"] != first for each in latest()),
        lambda: guests[0].output + guests[1].output,
    )
    assert sorted(each["hosts"] for each in latest()) == [False, True]
    assert min(each["beat"] for each in latest()) >= beat
    assert join(lab, "a", code)["error"] is None
