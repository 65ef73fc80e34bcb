"""Real firewalls, nginx and a real proxy. `tests.benchmarks.tunnel` times the same."""

import shutil
import subprocess
import sys

import pytest

from tests.connecting.lab import RELAY, ROLES
from tests.connecting.school import (
    RELAY_NAME,
    SERVICE,
    block_udp,
    start_proxy,
    start_rented_machine,
)
from tests.connecting.test_lab import code_of, wait_for_echoes
from tests.programs.running import eventually


def test_a_match_moves_to_tunnels_and_back_as_udp_comes_and_goes(lab):
    def echoes_with(tunnelled):
        eventually(lambda: guest.reports()[-1]["tunnelled"] == tunnelled, lambda: guest.output)
        wait_for_echoes(guest, relayed=tunnelled)

    lab = lab("cone", "cone", delay=10)
    lab.relay()
    guest = lab.python("b", *ROLES, "count", code_of(lab.server("a", "--relay", RELAY)))
    wait_for_echoes(guest, relayed=False)
    for blocked in (True, False):
        for home in "ab":
            block_udp(lab, home, blocked)
        echoes_with(tunnelled=blocked)


def test_the_docs_relay_is_joined_through_a_proxy_and_each_failure_is_named(lab):
    lab = lab("no-udp", "proxied")
    trusting = start_rented_machine(lab)
    proxy = start_proxy(lab, "b", login="ada secret")
    relay = "--relay", f"wss://{RELAY}/netsync", "--listed", "Ada's game"
    server = lab.python("a", *ROLES, "serve", "--server", *relay, env=trusting)
    code = f"{server.first_report()['code']}@{RELAY_NAME}"
    good = {**trusting, "no_proxy": "", "https_proxy": f"http://ada:secret@{proxy}"}

    wait_for_echoes(lab.python("b", *ROLES, "count", code, env=good), relayed=True)
    server.wait_for("joined from 198.51.100.12")
    finder = lab.python("b", *ROLES, "find", RELAY_NAME, env=good)
    assert finder.first_report()["games"] == {"Ada's game": f"{code}:7778"}

    mistakes = {
        f"The proxy at {proxy} wants a password": {"https_proxy": proxy},
        "turned down the name or password": {"https_proxy": f"http://ada:guess@{proxy}"},
        "certificate is not trusted (self-signed": {"SSL_CERT_FILE": "none"},
    }
    guests = {
        words: lab.python("b", *ROLES, "join", code, env={**good, **mistake})
        for words, mistake in mistakes.items()
    }
    for words, guest in guests.items():
        assert words in guest.finish()[0]["error"]


def test_systemd_accepts_the_service_file(tmp_path):
    if shutil.which("systemd-analyze") is None:
        pytest.skip("needs systemd-analyze")
    unit = tmp_path / SERVICE.name
    unit.write_text(SERVICE.read_text().replace("/opt/netsync/bin/netsync-relay", sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert SERVICE.name not in done.stderr


def test_a_guest_that_finds_the_relay_by_ipv6_first_still_goes_direct(lab):
    lab = lab("cone", "cone")
    addresses = {"net": ("lan", "2001:db8::1"), "rb": ("wan", "2001:db8::2")}
    for machine, (link, ip) in addresses.items():
        lab.run(machine, "ip", "address", "add", f"{ip}/64", "dev", link, "nodad")
    for machine, link, ip in (("rb", "lan", "2001:db8:2::1"), ("b", "wan", "2001:db8:2::2")):
        lab.run(machine, "ip", "address", "add", f"{ip}/64", "dev", link, "nodad")
    lab.run("rb", "sysctl", "-w", "net.ipv6.conf.all.forwarding=1")
    lab.run("b", "ip", "route", "add", "default", "via", "2001:db8:2::1")
    lab.run("net", "ip", "route", "add", "2001:db8:2::/64", "via", "2001:db8::2")
    hosts = lab.folder / "hosts"
    hosts.write_text(f"{RELAY} {RELAY_NAME}\n2001:db8::1 {RELAY_NAME}\n")
    lab.relay()
    code = lab.server("a", "--relay", RELAY).first_report()["code"]
    block_udp(lab, "b")  # Over IPv4 only.
    script = f'mount --bind {hosts} /etc/hosts && exec "$@"'
    role = sys.executable, "-u", *ROLES, "count", f"{code}@{RELAY_NAME}"
    guest = lab.start("b", "unshare", "--mount", "sh", "-c", script, "sh", *role)
    wait_for_echoes(guest, relayed=True)
    eventually(lambda: not guest.reports()[-1]["tunnelled"], lambda: guest.output)
    block_udp(lab, "b", False)
    wait_for_echoes(guest, relayed=False)
