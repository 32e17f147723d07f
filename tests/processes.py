"""For tests that start, and kill, real processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

SPECML = [sys.executable, "-m", "specml_cli"]


@contextmanager
def running(*command, **options):
    """A process in a group of its own, all of which is killed on leaving."""
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def python(code, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
