"""What the speed benchmarks share."""

import sys
import time
from subprocess import DEVNULL

import psutil

SPECML = [sys.executable, "-m", "specml_cli"]
LONG = 150  # seconds: a command that takes longer is not repeated in Python


def seconds(function, *arguments, repeats=1):
    """The best of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def command(*words):
    """The seconds that a command takes, and the peak memory of its main process in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, words)), stdout=DEVNULL, stderr=DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode not in (0, 3):
        raise RuntimeError(f"{words} failed")
    return time.perf_counter() - start, peak / 2**20


def both_ways(title, words, call, repeats=1):
    """Print the time of a command, and of the Python call that does the same."""
    took, memory = min(command(*SPECML, *words) for _ in range(repeats))
    python = f", Python {seconds(call, repeats=repeats):.3f} s" if took < LONG else ""
    print(f"{title}: the command {took:.2f} s and {memory:.0f} MB{python}", flush=True)
