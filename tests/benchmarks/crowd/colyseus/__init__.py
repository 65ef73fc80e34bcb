"""The same motion through Colyseus with TLS, if Node 22 is there and `npm install` has run here."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.crowd.games import Motion
from tests.benchmarks.processes import keep_to_core
from tests.games import box

HERE = Path(__file__).parent
# Samples of the motion: more than a run takes.
SAMPLES = 1200
_CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem "
    "-out key.pem -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
)


def is_installed():
    return bool(shutil.which("node")) and (HERE / "node_modules").is_dir()


def measure(count, clients, seconds):
    """Bytes in a patch, before WebSocket and TLS add theirs, and CPU seconds for each 50 ms."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "frames.json").write_text(json.dumps(_frames(count)))
        subprocess.run(_CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
        with _node(0, folder, "server.mjs", folder, clients, seconds) as server:
            port = json.loads(server.stdout.readline())
            with _node(1, folder, "clients.mjs", port, clients) as players:
                found = json.loads(server.stdout.readline())
                players.kill()
    snapshots = 20 * seconds
    assert found["patches"] > 0.95 * snapshots * clients, "it fell behind"
    return found["bytes"] / found["patches"], found["cpu"] / snapshots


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
        stdout=subprocess.PIPE,
        preexec_fn=lambda: keep_to_core(core),
    )
