import contextlib
import hashlib
import importlib.metadata

import pytest

from arcade_netsync._web import engine
from tests.web.hosting import Hosted, write_game


@pytest.fixture
def with_extra(monkeypatch, tmp_path):
    """As if the extra were installed, and its pymunk for browsers had been fetched."""
    installed = {name: importlib.metadata.version(name) for name in engine.VERSIONS}
    monkeypatch.setattr(engine, "VERSIONS", installed)
    monkeypatch.setattr(engine, "PYMUNK_SHA256", hashlib.sha256(b"a wheel").hexdigest())
    (cache := tmp_path / "cache").mkdir()
    (cache / engine.PYMUNK_WHEEL).write_bytes(b"a wheel")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: cache)


@pytest.fixture
def host(with_extra, tmp_path, caplog):
    """Writes a game's folder, and serves it on loopback."""
    with contextlib.ExitStack() as stack:

        def start(files=None, **settings):
            world = stack.enter_context(write_game(tmp_path / "game", files or {}))
            return stack.enter_context(Hosted(world, settings))

        yield start
    records = [*caplog.get_records("call"), *caplog.records]
    assert [each.getMessage() for each in records if each.name == "asyncio"] == []
