import contextlib
import os

import pytest

from tests.connecting.lab import Lab, lacking


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """Tests that want a proxy start their own."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")  # This also keeps Python from the system's settings.


@pytest.fixture
def lab():
    """Builds a `Lab`, and takes it down after the test."""
    if (missing := lacking()) and os.environ.get("CI"):
        pytest.fail(f"the lab needs {', '.join(missing)} in CI")
    if missing:
        pytest.skip(f"the lab needs {', '.join(missing)}")
    with contextlib.ExitStack() as stack:
        yield lambda *kinds, **line: stack.enter_context(Lab(*kinds, **line))
