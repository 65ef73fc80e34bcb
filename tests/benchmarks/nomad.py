"""The docs' job on a real Nomad with two workers: `python -m tests.benchmarks.nomad [NOMAD]`.

It needs root, the lab's packages and Nomad's program. Everything runs inside the lab.
"""

import json
import os
import shutil
import sys
import time

from tests.connecting.lab import RELAY, Lab, lacking
from tests.programs.running import ROOT, eventually
from tests.programs.test_launcher import HELLO, LOAD

MATCHES, EMPTY_SECONDS = 4, 25
WORKERS = {"a": "203.0.113.18", "b": "203.0.113.34"}
# Left alone, Nomad looks for clouds' metadata services, Consul, Docker and its own updates.
QUIET = {
    "disable_update_check": True,
    "consul": {"auto_advertise": False, "server_auto_join": False, "client_auto_join": False},
}
WORKER = {
    "enabled": True,
    "servers": [RELAY],
    "network_interface": "wan",
    # Room for two matches, so that four need both workers.
    "cpu_total_compute": 1200,
    "options": {
        "fingerprint.allowlist": "arch,cpu,host,memory,network,nomad,signal,storage",
        "fingerprint.denylist": "env_aws,env_gce,env_azure,env_digitalocean,consul,vault",
        "driver.allowlist": "raw_exec",
    },
}
FIND = f"""
import runpy, arcade_netsync as net
from tests.connecting import roles
roles.Echo = runpy.run_path({HELLO!r})["Arena"]
roles.find({RELAY!r})
"""


class Cluster:
    """A Nomad server beside the relay, and a worker in each home."""

    def __init__(self, lab, program):
        self._lab, self._program = lab, program
        self._start("net", RELAY, server={"enabled": True, "bootstrap_expect": 1})
        for machine, address in WORKERS.items():
            raw_exec = {"raw_exec": {"config": {"enabled": True}}}
            agent = self._start(machine, address, client=WORKER, plugin=raw_exec)
            agent.wait_for("node registration complete")

    def command(self, *words):
        env = {**os.environ, "NOMAD_ADDR": f"http://{RELAY}:4646"}
        return self._lab.run("net", self._program, *words, env=env)

    def allocations(self):
        return json.loads(self.command("operator", "api", "/v1/allocations"))

    def _start(self, machine, address, **role):
        folder = self._lab.folder / machine
        folder.mkdir()
        config = {**QUIET, "name": machine, "bind_addr": address, "data_dir": str(folder), **role}
        (folder / "agent.json").write_text(json.dumps(config))
        return self._lab.start(machine, self._program, "agent", f"-config={folder}/agent.json")


def main(program):
    with Lab("public", "public") as lab:
        lab.relay()
        cluster = Cluster(lab, program)
        command = json.dumps([sys.executable, str(ROOT / HELLO)])
        variables = f"command={command}", f"relay={RELAY}", f"empty_seconds={EMPTY_SECONDS}"
        job = ROOT / "docs" / "match.nomad.hcl"
        cluster.command("job", "run", *(f"-var={each}" for each in variables), job)
        finder, start = lab.python("net", "-c", FIND), time.monotonic()

        def games():
            return [{}, *(each["games"] for each in finder.reports())][-1]

        def say(text):
            print(f"{time.monotonic() - start:5.1f} s  {text}", flush=True)

        for number in range(1, MATCHES + 1):
            cluster.command("job", "dispatch", "-detach", f"-meta=title=Match {number}", "match")
        eventually(lambda: len(games()) == MATCHES, lambda: str(cluster.allocations()))
        workers = sorted(each["NodeName"] for each in cluster.allocations())
        say(f"The relay lists {', '.join(games())}, on the workers {', '.join(workers)}.")
        assert set(workers) == set(WORKERS)

        flags = "--bots", "2", "--seconds", "5"
        loads = {t: lab.python("b2", *LOAD, HELLO, at, *flags) for t, at in games().items()}
        for title, load in loads.items():
            load.finish()
            say(f"{title}: {load.wait_for('.* bots were connected.*')[0]}")

        eventually(lambda: not games())
        say("The relay lists nothing.")
        eventually(lambda: {each["ClientStatus"] for each in cluster.allocations()} == {"complete"})
        say(f"Nomad has all {len(cluster.allocations())} matches as complete.")


if __name__ == "__main__":
    nomad = shutil.which(sys.argv[1] if sys.argv[1:] else "nomad")
    if missing := lacking() + ["nomad"] * (nomad is None):
        sys.exit(f"This needs {', '.join(missing)}.")
    main(nomad)
