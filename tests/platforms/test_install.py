"""The README's first command, on a machine whose default Python is too new.

A Python here is a small script that either passes or fails the check for wheels.
"""

import importlib.util
import sys

import pytest

from tests.programs.running import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="its stand-ins are shell scripts")


@pytest.fixture
def install(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("install", ROOT / ".ci" / "install.py")
    install = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(install)
    install.VENV = tmp_path / "venv"
    monkeypatch.setenv("PATH", str(tmp_path))
    return install


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a program on the PATH, which logs its arguments. The default Python always fails."""

    def add(name, status):
        path = tmp_path / name
        path.write_text(f'#!/bin/sh\nprintf "%s\\n" "{name} $*" >>"{log}"\nexit {status}\n')
        path.chmod(0o755)
        return lambda: log.read_text().splitlines()[-1]

    log = tmp_path / "log"
    add("python3.14", 1)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python3.14"))
    return add


@pytest.mark.parametrize(
    ("version", "platform", "has_wheels"),
    [
        ((3, 10), "linux-x86_64", True),
        ((3, 13), "win-amd64", True),
        ((3, 9), "macosx-11.0-arm64", False),
        ((3, 14), "linux-x86_64", False),
        ((3, 13), "win-arm64", False),
    ],
)
def test_only_a_python_with_wheels_is_taken(install, version, platform, has_wheels):
    pretend = (
        "import ensurepip, sys, sysconfig; sysconfig.get_config_vars()\n"
        f"sys.version_info = {version}; sysconfig.get_platform = lambda: {platform!r}"
    )
    assert install.succeeds(sys.executable, "-c", pretend + install.HAS_WHEELS) == has_wheels


def test_the_newest_older_python_that_works_is_found(install, program):
    program("python3.13", 1)
    program("python3.12", 0)
    last_call = program("python3.11", 0)
    install.make_venv()
    assert last_call() == f"python3.12 -m venv --clear {install.VENV}"


def test_without_one_uv_is_asked_for_it(install, program):
    last_call = program("uv", 0)
    install.make_venv()
    assert last_call() == f"uv venv --clear --seed --python 3.13 {install.VENV}"


@pytest.mark.parametrize("has_uv", [True, False])
def test_failing_that_one_line_says_what_to_install(install, program, has_uv, capfd):
    if has_uv:
        program("uv", 1)
    with pytest.raises(SystemExit, match=r"^Install Python 3\.13 [^\n]*$"):
        install.make_venv()
    assert capfd.readouterr() == ("", "")
