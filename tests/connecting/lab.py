"""Real programs on real sockets, in the sealed network that natlab.sh builds."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.programs.running import PATIENCE, ROOT, Program

RELAY = "198.51.100.1"
TOOLS = "ip", "nft", "conntrack", "miniupnpd", "vde_switch", "wirefilter"
TOOLS += "nginx", "tinyproxy"
RELAY_COMMAND = "-c", "from arcade_netsync._commands.relay_command import main; main()"
ROLES = "-m", "tests.connecting.roles"


def lacking():
    """What this machine needs to build the lab."""
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    return [tool for tool in TOOLS if shutil.which(tool) is None] + ["root"] * (not root)


class LabProgram(Program):
    def reports(self):
        """The lines of JSON that it has printed so far."""
        lines = self.output.splitlines(keepends=True)
        return [json.loads(line) for line in lines if line[0] == "{" and line[-1] == "\n"]

    def first_report(self):
        self.wait_for(r"(?m)^{.*\n")
        return self.reports()[0]

    def finish(self):
        assert self.process.wait(PATIENCE) == 0, self.output
        return self.reports()


class Lab(contextlib.ExitStack):
    """Two homes of these kinds. `delay` in ms and `loss` in percent are each way, on each line.

    Its programs start in the folder `tree`, and import the library from there.
    """

    def __init__(self, kind_a, kind_b, delay=None, loss=None, tree=ROOT):
        super().__init__()
        self._tree = tree
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._numbers = itertools.count()
        script = Path(__file__).with_name("natlab.sh")
        env = {**os.environ, "DELAY": str(delay or ""), "LOSS": str(loss or "")}
        # The lab stands until this command's input ends.
        command = ["bash", script, kind_a, kind_b, "sh", "-c", "echo $LAB; cat"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        builder = self.enter_context(subprocess.Popen(command, env=env, **pipes))
        self._name = builder.stdout.readline().strip()
        if not self._name:
            self.close()
            raise RuntimeError("natlab.sh could not build the lab")

    def run(self, machine, *command, env=None):
        """The output of a command on one of the lab's machines."""
        whole = self._on(machine, command)
        done = subprocess.run(whole, capture_output=True, text=True, timeout=PATIENCE, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self, machine, *command, env=None):
        path, whole = self.folder / f"{next(self._numbers)}.log", self._on(machine, command)
        with path.open("w") as log:
            process = subprocess.Popen(whole, stdout=log, stderr=log, env=env, cwd=self._tree)
        self.callback(process.wait)
        self.callback(process.kill)
        return LabProgram(process, path, env)

    def python(self, machine, *arguments, env=None):
        return self.start(machine, sys.executable, "-u", *arguments, env=env)

    def relay(self):
        relay = self.python("net", *RELAY_COMMAND)
        relay.wait_for("Listening on 0.0.0.0:7778")
        return relay

    def server(self, machine, *flags):
        """A dedicated server that has printed its ready line."""
        server = self.python(machine, *ROLES, "serve", "--server", *flags)
        server.first_report()
        return server

    def namespace(self, machine):
        return f"{self._name}-{machine}"

    def _on(self, machine, command):
        return ["ip", "netns", "exec", self.namespace(machine), *map(str, command)]
