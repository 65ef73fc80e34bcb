"""Installs the project into .venv, on a Python for which every dependency has a wheel.

    python .ci/install.py [EXTRAS]

With extras, such as "test", the install is editable. This file itself runs from Python 3.8 on.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
WINDOWS = os.name == "nt"
# Arcade 3.3 pins pymunk 6.9, which has wheels for these alone. Windows on Arm runs the x64 ones.
VERSIONS = ["3.13", "3.12", "3.11", "3.10"]
HAS_WHEELS = f"""
import ensurepip, sys, sysconfig
sys.exit(
    "%d.%d" % sys.version_info[:2] not in {VERSIONS}
    or sys.implementation.name != "cpython"
    or sysconfig.get_platform() in ("win32", "win-arm64")
    or bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
)
"""


def succeeds(*command, **options):
    try:
        return subprocess.run(command, capture_output=True, **options).returncode == 0
    except OSError:
        return False


def program_in(venv, name):
    return str(venv / ("Scripts" if WINDOWS else "bin") / name)


def find_python():
    """The command for a suitable Python on this machine, or None."""
    candidates = [[sys.executable]]
    for version in VERSIONS:
        candidates.append(["py", f"-{version}"] if WINDOWS else [f"python{version}"])
    return next((each for each in candidates if succeeds(*each, "-c", HAS_WHEELS)), None)


def fetch_python():
    """Have uv make the environment, with a Python that it finds or downloads."""
    wanted = f"cpython-{VERSIONS[0]}-windows-x86_64-none" if WINDOWS else VERSIONS[0]
    with tempfile.TemporaryDirectory() as folder:
        uv = shutil.which("uv")
        if uv is None:
            tools = Path(folder)
            succeeds(sys.executable, "-m", "venv", folder)
            succeeds(
                program_in(tools, "pip"), "install", "--only-binary=:all:", "--retries=0", "uv"
            )
            uv = program_in(tools, "uv")
        # Where downloads are blocked, the advice below is worth more than another try.
        env = {"UV_HTTP_RETRIES": "0", **os.environ}
        return succeeds(uv, "venv", "--clear", "--seed", "--python", wanted, str(VENV), env=env)


def make_venv():
    python = find_python()
    if python is not None:
        subprocess.run([*python, "-m", "venv", "--clear", str(VENV)], check=True)
    elif not fetch_python():
        sys.exit(
            f"Install Python {VERSIONS[0]} ({'x64, ' if WINDOWS else ''}python.org/downloads) and "
            f"run this again: Arcade's physics has wheels for {VERSIONS[-1]} to {VERSIONS[0]} "
            "only, and none could be found or fetched."
        )


def main():
    python = program_in(VENV, "python")
    if not (succeeds(python, "-c", HAS_WHEELS) and succeeds(python, "-c", "import pip")):
        make_venv()
    what = ["-e", f".[{','.join(sys.argv[1:])}]"] if sys.argv[1:] else ["."]
    installing = subprocess.run([python, "-m", "pip", "install", "-q", *what], cwd=ROOT)
    if installing.returncode:
        sys.exit(installing.returncode)
    # pip compiles nothing that is editable, so under PYTHONDONTWRITEBYTECODE each start would.
    if sys.argv[1:]:
        succeeds(python, "-m", "compileall", "arcade_netsync", "demo", "tests", cwd=ROOT)


if __name__ == "__main__":
    main()
