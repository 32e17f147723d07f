"""What the speed benchmarks share."""

import os
import subprocess
import sys
import time

SPECML = [sys.executable, "-m", "specml_cli"]


def seconds(function, *arguments, repeats=1):
    """The best of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def command(*words):
    """The seconds that a command takes, and the peak memory of its largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        raise RuntimeError(f"{words} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024
