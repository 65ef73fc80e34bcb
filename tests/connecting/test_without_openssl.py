"""The library where OpenSSL and cryptography cannot be imported, as in a browser."""

import subprocess
import sys

import pytest

from tests.connecting.lab import RELAY_COMMAND
from tests.programs.running import PATIENCE, ROOT

ADVICE = "pip install pyOpenSSL cryptography"
PROGRAM = """
import arcade_netsync as net
for start in (net.NetworkManager.serve, net.NetworkManager.host, net.NetworkManager.join):
    try:
        start(net.World, "127.0.0.1:7777" if start.__name__ == "join" else "127.0.0.1:0")
    except net.NetworkError as error:
        print(error)
"""


def without(missing, code, *arguments):
    hide = f"import sys; sys.modules.update(dict.fromkeys({missing}))\n"
    command = [sys.executable, "-c", hide + code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, cwd=ROOT)


@pytest.mark.parametrize("missing", [["OpenSSL", "cryptography"], ["OpenSSL"]], ids="+".join)
def test_the_library_imports_and_each_use_of_the_network_says_what_to_install(missing):
    done = without(missing, PROGRAM)
    assert done.returncode == 0, done.stderr
    assert [ADVICE in line for line in done.stdout.splitlines()] == [True] * 3


def test_the_relay_says_what_to_install():
    done = without(["OpenSSL", "cryptography"], RELAY_COMMAND[1], "127.0.0.1:0")
    assert done.returncode == 1
    assert ADVICE in done.stderr
    assert "Traceback" not in done.stderr
