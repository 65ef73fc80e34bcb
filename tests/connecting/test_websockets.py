"""Real WebSockets on loopback: the relay's limits on them, and what a player is told."""

import base64
import contextlib
import socket
import ssl
import sys
import threading
import time

import pytest
from websockets.frames import Opcode

import arcade_netsync as net
from arcade_netsync._relay import messages
from arcade_netsync._transport import gate
from tests.connecting.lab import RELAY_COMMAND
from tests.connecting.roles import Count, Echo
from tests.connecting.school import certify
from tests.connecting.test_commands import until
from tests.connecting.websockets_by_hand import (
    REQUEST,
    LoopbackRelay,
    frame,
    request_from,
    waiting,
)
from tests.programs.running import PATIENCE, started

CHECK = messages.encode(messages.Browse(bytes(8), messages.NO_COOKIE, bytes(8)))
NO_CODE = "REW3K-5K6MQ"


@pytest.fixture
def relay():
    with LoopbackRelay() as relay:
        yield relay


@contextlib.contextmanager
def answering(answer, context=None):
    """A server for one caller. Yields its port, and a list that gets the caller's request."""

    def serve():
        with (
            contextlib.suppress(OSError),
            door.accept()[0] as plain,
            context.wrap_socket(plain, server_side=True) if context else plain as stream,
        ):
            requests.append(stream.recv(4096))
            stream.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as door:
        door.settimeout(PATIENCE)
        requests, thread = [], threading.Thread(target=serve)
        thread.start()
        yield door.getsockname()[1], requests
        thread.join()


def failure(url, *others, kind="unreachable"):
    with net.NetworkManager.join(Echo, f"{NO_CODE}@{url}", connect_timeout=PATIENCE) as client:
        until(lambda: client.error, client, *others)
        assert client.error.kind == kind, client.error
        return str(client.error)


def test_a_match_plays_through_two_tunnels_and_the_relay_sees_only_records(relay):
    seen, send = [], relay.gate.send
    relay.gate.send = lambda data, to: seen.append(data) or send(data, to)
    with net.NetworkManager.host(Echo, "127.0.0.1:0", relay=relay.url) as host:
        until(lambda: host.code, host, relay)
        with net.NetworkManager.join(Echo, host.code, relay=relay.url, name="Augusta") as guest:
            guest.link = net.Link(rtt=0.1)
            until(lambda: guest.connected, host, guest, relay)
            guest.world.net.send(Count(7))
            until(lambda: guest.world.echoes == [7], host, guest, relay)
            assert guest.stats.rtt > 0.08
            assert guest.stats.tunnelled and host.stats.tunnelled and host.server.stats.tunnelled
            host.close()
            until(lambda: guest.error, guest, relay)
            assert str(guest.error) == "The server has shut down."
    until(lambda: not relay.gate.connections, relay)
    assert {data[9] for data in seen if data[0] == messages.DATA} <= {20, 22, 23}
    assert b"Augusta" not in b"".join(seen)


def test_where_udp_works_nothing_of_the_tunnel_is_imported():
    game = """
import sys, arcade_netsync as net
from tests.connecting.roles import Echo
host = net.NetworkManager.host(Echo, "127.0.0.1:0", relay=sys.argv[1])
while not host.code:
    host.update(0.0001)
print("loaded", {"websockets", "truststore"} & set(sys.modules))
"""
    with (
        started(*RELAY_COMMAND, "127.0.0.1:0") as relay,
        started("-c", game, relay.address) as host,
    ):
        assert host.wait_for("loaded (.*)\n")[1] == "set()"


def test_a_message_in_fragments_is_put_together(relay):
    stream, _ = relay.open()
    stream.sendall(frame(CHECK[:9], fin=False) + frame(CHECK[9:], Opcode.CONT))
    answer = relay.read(stream)
    assert isinstance(messages.decode(answer[2 : 2 + answer[1]]), messages.Retry)


@pytest.mark.parametrize(
    "data",
    [
        b"\x82\xff" + (1 << 40).to_bytes(8, "big"),
        frame(bytes(2049)),
        frame(bytes(1500), fin=False) + frame(bytes(1500), Opcode.CONT, fin=False),
        frame(b"text", Opcode.TEXT),
        frame(CHECK, mask=False),
    ],
    ids=["announced", "large", "large in fragments", "text", "unmasked"],
)
def test_a_frame_that_breaks_the_rules_ends_the_connection(relay, data):
    stream, _ = relay.open()
    stream.sendall(data)
    assert relay.hangs_up_on(stream)


def test_a_handshake_that_is_slow_long_or_no_websockets_is_ended(relay):
    assert relay.hangs_up_on(
        relay.call(REQUEST[:-2] + b"Padding: %b\r\n" % bytes(200).hex().encode() * 30)
    )
    assert relay.open(b"GET / HTTP/1.1\r\nHost: relay\r\n\r\n")[1] == 426
    slow = relay.call()
    for second in range(5):
        assert not relay.hangs_up_on(slow)
        slow.sendall(REQUEST[second : second + 1])
        relay.step(1.1)
    assert relay.hangs_up_on(slow)


@pytest.mark.parametrize("value", [b"websocket", b": Upgrade", b"AAAA", b": 13"])
def test_a_header_that_is_not_ascii_is_refused_and_the_relay_goes_on(relay, value):
    assert relay.open(REQUEST.replace(value, value[:-1] + b"\xff", 1))[1] >= 400
    assert relay.open()[1] == 101


def test_a_connection_that_sends_no_datagram_is_ended(relay):
    (idle, _), (busy, _) = relay.open(), relay.open()
    for _ in range(8):
        idle.sendall(frame(b"", Opcode.PING))
        busy.sendall(frame(b"junk"))
        relay.step()
        relay.step(2)
    assert relay.hangs_up_on(idle)
    assert not relay.hangs_up_on(busy)


def test_a_reader_that_stalls_is_sent_nothing_stale_and_is_then_ended(relay):
    stream, _ = relay.open()
    (address,) = relay.gate.connections
    for _ in range(9 * 20):
        stream.sendall(frame(b"junk"))
        relay.gate.send(bytes(100), address)
        relay.step(0.05, wait=0)
    # Its first ping is given 1.4 s.
    assert 25 <= waiting(stream).count(bytes(100)) <= 30
    relay.step(2)
    assert relay.hangs_up_on(stream)


def test_answers_to_pings_do_not_pile_up_for_one_who_never_reads(relay):
    stream, _ = relay.open()
    with pytest.raises(ConnectionError):
        for _ in range(5000):
            stream.sendall(frame(b"junk") + frame(bytes(125), Opcode.PING) * 30)
            relay.step(1)


def test_a_flood_on_one_connection_is_read_only_so_fast(relay):
    stream, _ = relay.open()
    stream.sendall(frame(b"junk") * 4000)
    for second in (1, 2):
        for _ in range(20):
            relay.step()
        assert 1000 * second <= relay.relay.dropped <= 1500 * second
        relay.step(1)


def test_a_crowd_is_read_a_few_at_a_time_and_in_turn_but_players_at_once(relay):
    *crowd, player = (relay.open()[0] for _ in range(13))
    *strangers, playing = relay.gate.connections
    relay.relay.circuits_at = lambda address: address == playing
    heard = set()
    for _ in range(3):
        for stream in (*crowd, player):
            stream.sendall(frame(b"junk"))
        time.sleep(0.02)
        relay.gate.wait(1)
        senders = {sender for _, sender, _ in relay.gate.receive(0)}
        assert playing in senders and len(senders) == 5
        heard |= senders
    assert heard > set(strangers)


def test_connections_are_limited_in_all_and_slow_ones_keep_nobody_out():
    with LoopbackRelay(connections=3) as relay:
        slow = [relay.call(b"GET") for _ in range(4)]
        assert [relay.hangs_up_on(each) for each in slow] == [True, False, False, False]
        streams, statuses = zip(*(relay.open() for _ in range(4)), strict=True)
        assert statuses == (101, 101, 101, 429)
        assert "The relay is full" in failure(relay.url, relay, kind="full")
        streams[0].close()
        relay.step()
        assert relay.open()[1] == 101


def test_connections_are_limited_for_each_address(monkeypatch):
    monkeypatch.setattr(gate, "MAX_PER_HOUSEHOLD", 2)
    monkeypatch.setattr(gate, "MAX_PENDING_PER_HOUSEHOLD", 2)
    claims = "192.0.2.1", "192.0.2.1", "192.0.2.1", "192.0.2.2"
    with LoopbackRelay() as relay:
        assert [relay.open(request_from(ip))[1] for ip in claims] == [101, 101, 429, 429]
        assert [relay.hangs_up_on(relay.call()) for _ in range(3)] == [False, False, True]
    with LoopbackRelay(trusted=["127.0.0.1"]) as relay:
        assert [relay.open(request_from(ip))[1] for ip in claims] == [101, 101, 429, 101]
        assert not any(relay.hangs_up_on(relay.call()) for _ in range(3))


@pytest.mark.parametrize(
    ("trusted", "forwarded", "believed"),
    [
        ([], "192.0.2.1", "127.0.0.1"),
        (["192.0.2.9"], "192.0.2.1, 192.0.2.9", "127.0.0.1"),
        (["127.0.0.1"], "192.0.2.66, 192.0.2.1", "192.0.2.1"),
        (["127.0.0.0/8", "192.0.2.9"], "192.0.2.66,192.0.2.1 , 192.0.2.9", "192.0.2.1"),
        (["127.0.0.1"], "::ffff:192.0.2.1", "192.0.2.1"),
        (["127.0.0.1"], "2001:DB8:0::1", "2001:db8::1"),
        (["127.0.0.1"], "192.0.2.66, unknown", "127.0.0.1"),
    ],
)
def test_a_forwarded_address_is_believed_only_from_a_named_proxy(trusted, forwarded, believed):
    with LoopbackRelay(trusted=trusted) as relay:
        relay.open(request_from(forwarded))
        assert [address[0] for address in relay.gate.connections] == [believed]


def test_a_relay_whose_tcp_port_is_taken_still_serves_udp():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        started(*RELAY_COMMAND, f"127.0.0.1:{taken.getsockname()[1]}") as relay,
    ):
        relay.wait_for(r"No tunnels: cannot use TCP port .*\n.*Listening on \S+ \(UDP\)")


@pytest.mark.skipif(sys.platform == "win32", reason="needs limits on open files")
def test_a_relay_keeps_within_the_systems_limit_on_open_files():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (100, 232)); "
    with started("-c", limit + RELAY_COMMAND[1], "127.0.0.1:0") as relay:
        relay.wait_for("leaves room for 100 connections")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "answered 404 Not Found"),
        (b"HTTP/1.1 403 Blocked\r\n\r\n" + b"A long page. " * 2000, "answered 403 Blocked"),
        (b"HTTP/1.0 302 Found\r\nLocation: /login\r\n\r\n", "answered 302 Found"),
        (b"HTTP/1.1 101 Switching\r\n\r\n", "no relay"),
        (b"SSH-2.0\r\n", "no relay"),
    ],
    ids=["404", "a filter's page", "a portal", "no upgrade", "no HTTP"],
)
def test_something_else_at_the_url_is_named(answer, words):
    with answering(answer) as (port, _):
        assert words in failure(f"ws://127.0.0.1:{port}")


@pytest.mark.parametrize(
    ("login", "answer", "words"),
    [
        ("", b"407 Who\r\nProxy-Authenticate: Basic", "wants a password: set https_proxy"),
        ("ada:p%40ss@", b"407 Who", "turned down the name or password"),
        ("ada:p@ss@", b"407 Who", "turned down the name or password"),
        ("", b"407 Who\r\nProxy-Authenticate: NTLM", "wants a password by NTLM"),
        ("", b"403 No\x1b[2J", "answered 403 No [2J"),
        ("", b"nonsense", "gave no proper answer"),
    ],
)
def test_a_proxy_that_refuses_is_named(monkeypatch, relay, login, answer, words):
    with answering(b"HTTP/1.1 %b\r\n\r\n" % answer) as (port, requests):
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("https_proxy", f"http://{login}127.0.0.1:{port}")
        told = failure(relay.url)
    assert f"The proxy at 127.0.0.1:{port} {words}" in told
    assert "p%40ss" not in told
    assert requests[0].startswith(b"CONNECT 127.0.0.1:%d " % relay.gate.address[1])
    assert (b"Proxy-Authorization: Basic YWRhOnBAc3M=\r\n" in requests[0]) == bool(login)


@pytest.mark.parametrize("form", ["http://{}", "{}", ' "HTTP://{}/"\r\n'])
@pytest.mark.parametrize("password", ["12/34", "a#b?", "[ä] "])
def test_a_proxy_setting_is_read_as_people_type_it(monkeypatch, relay, form, password):
    with answering(b"HTTP/1.1 403 No\r\n\r\n") as (port, requests):
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("https_proxy", form.format(f"ada:{password}@127.0.0.1:{port}"))
        assert f"The proxy at 127.0.0.1:{port} answered 403" in failure(relay.url)
    assert b"Basic %b\r\n" % base64.b64encode(f"ada:{password}".encode()) in requests[0]


@pytest.mark.parametrize("setting", ["socks5://ada:secret@127.0.0.1", "http://127.0.0.1:port"])
def test_a_proxy_setting_that_cannot_work_is_named_or_bypassed(monkeypatch, relay, setting):
    monkeypatch.setenv("https_proxy", setting)
    monkeypatch.setenv("no_proxy", "")
    assert failure(relay.url).endswith("setting is not of the form http://HOST:PORT.")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert failure(relay.url, relay, kind="no_such_code").startswith("No such code")


@pytest.mark.skipif(sys.platform != "linux", reason="needs SSL_CERT_FILE")
@pytest.mark.parametrize(
    ("name", "trusted", "words"),
    [
        ("127.0.0.1", False, "certificate is not trusted (self"),
        ("other.example", True, "certificate is not trusted (IP address mismatch"),
        ("127.0.0.1", True, "answered 404"),
    ],
)
def test_a_certificate_is_checked_against_the_systems(monkeypatch, tmp_path, name, trusted, words):
    certificate, context = certify(tmp_path, name), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, tmp_path / "privkey.pem")
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with answering(b"HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n", context) as (port, _):
        assert words in failure(f"wss://127.0.0.1:{port}")
