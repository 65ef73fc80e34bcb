"""Running a benchmark on the last release's code, so that both are measured in one run."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "e77a322"
ROOT = Path(__file__).parents[2]

_WORKER = """
import importlib, json, sys
module = importlib.import_module(sys.argv[1])
for line in sys.stdin:
    function, arguments = json.loads(line)
    print(json.dumps(getattr(module, function)(*arguments)), flush=True)
"""


@contextlib.contextmanager
def unpacked(folders):
    """Yields a new folder that holds these top-level ones, as they were in the release."""
    with tempfile.TemporaryDirectory() as home:
        archive = Path(home, "release.zip")
        subprocess.run(["git", "archive", "-o", archive, RELEASE, *folders], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, home)
        yield home


@contextlib.contextmanager
def worker(module, released):
    """Yields `call(function, *arguments)` for a module of ours, in a new process.

    There the top-level folders in `released` are the release's, and the rest are ours.
    """
    with (
        unpacked(released) as home,
        subprocess.Popen(
            [sys.executable, "-c", _WORKER, module],
            cwd=home,
            env={**os.environ, "PYTHONPATH": str(ROOT)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):

        def call(function, *arguments):
            print(json.dumps([function, arguments]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call


@contextlib.contextmanager
def now_and_then(module):
    """A worker with the working tree's library and one with the release's, by name.

    Both have the release's demo.
    """
    with worker(module, ["demo"]) as now, worker(module, ["demo", "arcade_netsync"]) as then:
        yield {"arcade_netsync": now, f"release {RELEASE}": then}
