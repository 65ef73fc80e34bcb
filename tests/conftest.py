import gc
import os
import shutil
import signal
import subprocess

import pytest
from hypothesis import HealthCheck, settings

# NumPy's spare threads spin for a moment in each of the hundreds of programs that the tests start.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    """Under `nohup` or `&`, the programs under test would inherit signals that are ignored."""
    for number in (signal.SIGINT, getattr(signal, "SIGHUP", signal.SIGINT)):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda number, frame: None)


def pytest_collection_finish():
    """Every full garbage collection would otherwise look through all modules and tests."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def data_folder(tmp_path_factory):
    """Programs under test keep identities and saves here, and not in the user's own folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARCADE_NETSYNC_DATA", str(folder := tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_DATA_HOME", str(folder))
        yield folder


@pytest.fixture
def display():
    """The environment for programs that open windows on a virtual screen of their own."""
    missing = [tool for tool in ("Xvfb", "xdotool") if shutil.which(tool) is None]
    if missing and os.environ.get("CI"):
        pytest.fail(f"{' and '.join(missing)} must be installed in CI")
    if missing:
        pytest.skip(f"needs {' and '.join(missing)}")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x900x24", "-nolisten", "tcp"]
    # It would start over when its last window closes, and meanwhile refuse the next one.
    command.append("-noreset")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as screen:
        try:
            number = screen.stdout.readline().decode().strip()
            env = {**os.environ, "DISPLAY": f":{number}", "LP_NUM_THREADS": "1"}
            env.pop("ARCADE_HEADLESS", None)
            yield env
        finally:
            screen.terminate()
