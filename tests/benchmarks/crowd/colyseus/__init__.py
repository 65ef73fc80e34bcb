"""The same motion through Colyseus with TLS, if Node is there and `npm install` has run here."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.crowd.games import Motion
from tests.benchmarks.processes import keep_to_core
from tests.games import box

HERE = Path(__file__).parent
# Samples of the motion: more than a run takes.
SAMPLES = 1200
# Seconds for the clients to join, and for the JIT.
_WARMING = 14
_CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem "
    "-out key.pem -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
)


def is_installed():
    return bool(shutil.which("node")) and (HERE / "node_modules").is_dir()


class Room:
    """A server and its clients, which are stopped between turns so as to disturb nobody else's."""

    def __init__(self, count, clients):
        self.bytes_per_patch = 0
        self._clients, self._folder = clients, tempfile.TemporaryDirectory()
        folder = self._folder.name
        Path(folder, "frames.json").write_text(json.dumps(_frames(count)))
        subprocess.run(_CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
        self._server = _node(0, folder, "server.mjs", folder)
        port = json.loads(self._server.stdout.readline())
        self._players = _node(1, folder, "clients.mjs", port, clients)
        time.sleep(_WARMING)

    def __enter__(self):
        self._signal(signal.SIGSTOP)
        return self

    def __exit__(self, *error):
        for process in (self._players, self._server):
            process.kill()
            process.communicate()
        self._folder.cleanup()

    def measure(self, seconds):
        """CPU seconds for each 50 ms. The bytes are before WebSocket and TLS add theirs."""
        self._signal(signal.SIGCONT)
        time.sleep(0.5)
        print(seconds, file=self._server.stdin, flush=True)
        found = json.loads(self._server.stdout.readline())
        self._signal(signal.SIGSTOP)
        snapshots = 20 * seconds
        assert found["patches"] > 0.9 * snapshots * self._clients, "it fell behind"
        self.bytes_per_patch = found["bytes"] / found["patches"]
        return found["cpu"] / snapshots

    def _signal(self, number):
        for process in (self._players, self._server):
            process.send_signal(number)


def _frames(count):
    motion, frames = Motion([box() for _ in range(count)]), []
    for _ in range(SAMPLES):
        frames.append([(*each.position, each.angle, each.health) for each in motion.sprites])
        motion.sample()
    return frames


def _node(core, folder, script, *arguments):
    return subprocess.Popen(
        ["node", "--no-warnings", HERE / script, *map(str, arguments)],
        env={**os.environ, "NODE_EXTRA_CA_CERTS": str(Path(folder, "key.pem"))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: keep_to_core(core),
    )
