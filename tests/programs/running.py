"""Real processes, real windows and real keys."""

import contextlib
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATIENCE = 60


def eventually(condition, what=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"the condition never came to hold\n{what()}"
        time.sleep(0.05)
    return found


class Program:
    def __init__(self, process, log, env):
        self.process, self._log, self._env = process, log, env

    @property
    def output(self):
        # The pyglet of Arcade 4 prints this line when it starts with no display.
        return re.sub(r"(?m)^EGL version: .*\n", "", self._log.read_text(errors="replace"))

    def wait_for(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, self.output
            return match

        return eventually(found, lambda: self.output)

    @property
    def address(self):
        return self.wait_for(r"Listening on (\S+)")[1]

    @property
    def state(self):
        """What `tests.programs.spy` last saw drawn."""
        assert self.process.poll() is None, self.output
        self.wait_for("drawn .*\n")
        return json.loads(re.findall("drawn (.*)\n", self.output)[-1])

    def until(self, condition):
        return eventually(lambda: condition(self.state), lambda: self.output[-2000:])

    @property
    def window(self):
        return self.wait_for(r"window (\d+)\n")[1]

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        subprocess.run(command, env=self._env, check=True, timeout=PATIENCE)

    def focus(self):
        self.xdotool("windowraise", self.window, "windowfocus", "--sync", self.window)

    def point(self, x, y):
        """`y` counts down from the window's top."""
        self.xdotool("mousemove", "--window", self.window, round(x), round(y))


@contextlib.contextmanager
def started(*arguments, env=None, cwd=ROOT):
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w") as log:
        command = [sys.executable, "-u", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=env, cwd=cwd)
        try:
            yield Program(process, Path(log.name), env)
        finally:
            process.kill()
            process.wait()


def spied(expression, *arguments, env):
    """Start a program, or `-m` and a module, and follow `expression` of its View `view`."""
    return started("-m", "tests.programs.spy", expression, *arguments, env=env)
