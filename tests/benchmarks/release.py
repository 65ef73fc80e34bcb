"""Running a benchmark on the first release's code, so that both are measured in one run."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "a69646a"
ROOT = Path(__file__).parents[2]

_PRINT_RESULT = "\nimport json\nprint(json.dumps(result))"


@contextlib.contextmanager
def with_released(*folders):
    """Yields `run(code)`, which gives the `result` that the code leaves in a new process.

    There these top-level folders are the release's, and all others are the working tree's.
    """
    with tempfile.TemporaryDirectory() as home:
        archive = Path(home, "release.zip")
        subprocess.run(["git", "archive", "-o", archive, RELEASE, *folders], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, home)

        def run(code):
            command = [sys.executable, "-c", code + _PRINT_RESULT]
            environment = {**os.environ, "PYTHONPATH": str(ROOT)}
            output = subprocess.check_output(command, cwd=home, env=environment)
            return json.loads(output.splitlines()[-1])

        yield run
