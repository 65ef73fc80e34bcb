import os
import shutil
import subprocess
import sys

import pytest

from tests.programs.running import ROOT

SEALED = "unshare", "--map-root-user", "--net"


def test_the_checks_that_need_a_network_of_their_own(tmp_path):
    tools = shutil.which("unshare") and shutil.which("ip")
    if not tools or subprocess.run([*SEALED, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs ip and a network namespace")
    command = [*SEALED, sys.executable, "-m", "pytest", "-q", "tests/platforms/home_checks.py"]
    # In there it seems to be root, and would take the real root's temporary folder.
    command += "--basetemp", tmp_path / "checks"
    checks = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=240)
    assert checks.returncode == 0, checks.stdout + checks.stderr
