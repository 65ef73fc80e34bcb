"""All that each client is sent, as a player who has changed the program could read it."""

import collections
import types
import zlib

import arcade_netsync as net
from arcade_netsync._transport.dtls import Channel


def wiretap(monkeypatch):
    """By manager, every packet that it decrypts, and all that it then decompresses."""
    read, running = collections.defaultdict(bytearray), [None]
    update, decrypt, decompressobj = net.NetworkManager.update, Channel.decrypt, zlib.decompressobj

    def updating(manager, *args):
        running[0] = manager
        update(manager, *args)

    def noting(function):
        def noted(*args):
            data = function(*args)
            read[running[0]] += data or b""
            return data

        return noted

    monkeypatch.setattr(net.NetworkManager, "update", updating)
    monkeypatch.setattr(Channel, "decrypt", noting(decrypt))
    monkeypatch.setattr(
        zlib,
        "decompressobj",
        lambda: types.SimpleNamespace(decompress=noting(decompressobj().decompress)),
    )
    return read
