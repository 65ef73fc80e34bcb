"""A server that sleeps between its ticks on one core, and its clients in a process on another."""

import contextlib
import multiprocessing
import os
import time

TICK = 1 / 60
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def keep_to_core(number):
    if len(CORES) > 1:
        os.sched_setaffinity(0, {CORES[number]})


class Remote:
    """Calls the methods of an object in another process."""

    def __init__(self, pipe):
        self._pipe, self._asked = pipe, False

    def __call__(self, *request, wait=True):
        """Without `wait`, it returns the answer to the call before."""
        earlier = self.answer()
        self._pipe.send(request)
        self._asked = True
        return self.answer() if wait else earlier

    def answer(self):
        """Waits for the last call to end, if it has not been waited for."""
        asked, self._asked = self._asked, False
        return self._pipe.recv() if asked else None


@contextlib.contextmanager
def in_another_process(cls, *arguments):
    """Yields a `Remote` for an instance of `cls` over there."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_obey, args=(theirs, CORES, cls, arguments), daemon=True)
    process.start()
    theirs.close()
    keep_to_core(0)
    try:
        yield Remote(ours)
    finally:
        process.kill()
        process.join()
        if CORES:
            os.sched_setaffinity(0, CORES)


def _obey(pipe, cores, cls, arguments):
    CORES[:] = cores
    keep_to_core(1)
    instance = cls(*arguments)
    while True:
        method, *arguments = pipe.recv()
        pipe.send(getattr(instance, method)(*arguments))


def paced(count, tick):
    """Calls `tick(number)` 60 times a second, and returns its results."""
    due, results = time.perf_counter(), []
    for number in range(count):
        time.sleep(max(due - time.perf_counter(), 0))
        due = max(due, time.perf_counter() - TICK) + TICK
        results.append(tick(number))
    return results
