"""Who a player is: the identity file, and the proof of it."""

import hashlib
import os
import subprocess
import sys
from unittest import mock

import pytest

import arcade_netsync as net
from arcade_netsync._transport.dtls import Channel
from arcade_netsync.testing import Match
from tests.games import Walk
from tests.programs.running import PATIENCE, ROOT

PINNED = (ROOT / "tests" / "tools" / "format-1.identity").read_text()
# Its secret is that of the first Ed25519 test in RFC 8032, which gives this public key.
PUBLIC = bytes.fromhex("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a")
PINNED_IDENTITY = hashlib.sha256(PUBLIC).hexdigest()[:32]
OTHER_WINDOW = """
import sys, arcade_netsync as net
match = net.testing.Match(net.World, 1, identity_file=sys.argv[1])
print(match.server.world.net.peers[0].identity, flush=True)
input()
"""


def identity_with(file):
    with Match(net.World, 1, identity_file=file) as match:
        return match.server.world.net.peers[0].identity


def test_a_file_is_made_once_and_only_its_owner_can_read_it(tmp_path):
    file = tmp_path / "new folder" / "ada"
    assert identity_with(file) == identity_with(file) != identity_with(tmp_path / "bob")
    assert os.name != "posix" or file.stat().st_mode & 0o077 == 0
    assert identity_with(None) != identity_with(None)


@pytest.mark.parametrize(
    "data",
    [
        PINNED.encode(),
        PINNED.strip().upper().encode(),
        f"\r\n  {PINNED.strip()} \r\n\r\n".encode("utf-8-sig"),
        PINNED.replace(" ", "\t\xa0").encode("utf-16"),
        f"{PINNED[:60]}\n{PINNED[60:]}".encode(),
    ],
)
def test_the_pinned_file_gives_the_pinned_identity_however_it_was_saved(tmp_path, data):
    (tmp_path / "ada").write_bytes(data)
    assert identity_with(tmp_path / "ada") == PINNED_IDENTITY


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not an identity file"),
        (PINNED[:-2], "damaged"),
        (PINNED.replace(" 1 ", " 2 "), "format 2"),
        ((ROOT / "tests" / "tools" / "format-1.key").read_text(), "not an identity file"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(tmp_path, text, words):
    (tmp_path / "ada").write_text(text)
    with pytest.raises(net.NetworkError, match=words):
        identity_with(tmp_path / "ada")
    assert (tmp_path / "ada").read_text() == text


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(net.NetworkError, match="Cannot use the identity file"):
        identity_with(tmp_path)


def test_a_second_program_is_another_player_until_the_first_has_been_killed(tmp_path):
    file, pipes = tmp_path / "ada", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", OTHER_WINDOW, file], text=True, **pipes) as first:
        theirs = first.stdout.readline().strip()
        assert len(theirs) == 32
        assert identity_with(file) == identity_with(file) != theirs
        first.kill()
        first.wait(PATIENCE)
    assert identity_with(file) == theirs


def test_two_living_clients_with_one_key_are_two_players(tmp_path):
    match = Match(Walk, 2, net.Link(0.15, 0.02, 0.05), identity_file=tmp_path / "ada")
    match.run(2)
    assert len({peer.identity for peer in match.server.world.net.peers}) == 2
    assert all(client.connected for client in match.clients)


def test_a_proof_that_one_server_was_shown_is_refused_by_the_next(tmp_path):
    key, seen, identify = tmp_path / "server.key", [], Channel.identify

    def note(channel, proof):
        seen.append(proof)
        return identify(channel, proof)

    with mock.patch.object(Channel, "identify", note):
        Match(net.World, 1, key_file=key, identity_file=tmp_path / "ada")
    with (
        mock.patch.object(Channel, "prove", lambda channel, secret: seen[0]),
        pytest.raises(net.NetworkError, match="who you are"),
    ):
        Match(net.World, 1, key_file=key)


def test_run_keeps_a_file_in_the_data_folder_and_plays_without_one(tmp_path, monkeypatch, caplog):
    def identity_file_of_run():
        patch = mock.patch.object(net.NetworkManager, "join", side_effect=SystemExit)
        with patch as join, pytest.raises(SystemExit):
            net.run(net.World, None)
        return join.call_args.kwargs["identity_file"]

    monkeypatch.setattr(sys, "argv", ["game", "--join", "127.0.0.1:1"])
    monkeypatch.setenv("ARCADE_NETSYNC_DATA", str(tmp_path))
    assert identity_file_of_run() == tmp_path / "player.identity"
    (tmp_path / "player.identity").write_text("scribbles")
    assert identity_file_of_run() is None
    assert "a new player each time" in caplog.text
