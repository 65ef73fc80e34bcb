"""What the benchmarks share."""

import platform
import time
from importlib.metadata import version


def print_table(title, heads, rows):
    """As Markdown, ready for the page on performance."""
    print(f"\n{title}\n")
    for row in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def print_versions():
    packages = ", ".join(f"{name} {version(name)}" for name in ("arcade", "pymunk", "numpy"))
    print(f"Python {platform.python_version()}, {packages}, {platform.machine()}")


def ms(seconds):
    return f"{seconds * 1000:.2f} ms"


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def cpu_time(work, *arguments):
    """Seconds of this thread's CPU time."""
    start = time.thread_time()
    work(*arguments)
    return time.thread_time() - start
