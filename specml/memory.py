"""How much memory is free."""

from contextlib import suppress
from pathlib import Path

from specml.errors import InputError


def available() -> int:
    """Bytes: the least of what the machine, the container and this process's own limit leave."""
    import psutil

    process, limits = psutil.Process(), [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        limits.append(
            int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss
        )
    if hasattr(psutil, "RLIMIT_AS") and (most := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(most - process.memory_info().vms)
    return min(limits)


def check_fits(size: float, what: str, advice: str) -> None:
    if size > (free := available()):
        raise InputError(
            f"{what} needs {size / 1e9:,.1f} GB, but {free / 1e9:,.1f} GB is free: {advice}"
        )
