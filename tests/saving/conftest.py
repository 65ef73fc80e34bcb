import pytest

from .comparing import Saves


@pytest.fixture
def saves(tmp_path):
    saves = Saves(tmp_path)
    yield saves
    saves.close()
