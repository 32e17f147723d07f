"""Reading text and writing files safely."""

import errno
import io
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from specml.errors import InputError

MAX_BYTES = 2**29  # of a file that must be held whole, once it is decompressed
MAX_RECORD = 2**26  # of an instrument's file, or of one molecule in a longer file
MAX_LINE = 10_000_000
PathLike = str | os.PathLike[str]
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def uncompressed(path: PathLike) -> Path:
    """The name without its compression suffix: a.xyz for a.xyz.gz."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def suffix(path: PathLike) -> str:
    return uncompressed(path).suffix.lower()


def lines(path: PathLike, errors: str = "strict") -> Iterator[str]:
    """The lines of a UTF-8 text file, which may be compressed."""
    from xopen import xopen

    with xopen(path, "rt", encoding="utf-8-sig", errors=errors, threads=0) as text:
        while line := text.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise InputError(
                    f"{path} has a line longer than the limit of {MAX_LINE:,} characters"
                )
            yield line


def content(path: PathLike, most: int = 0) -> bytes:
    """A whole file, which may be compressed."""
    from xopen import xopen

    most = most or MAX_BYTES
    with xopen(path, "rb", threads=0) as file:
        data = file.read(most + 1)
    if len(data) > most:
        raise too_large(path, most)
    return data


def too_large(place: PathLike, most: int) -> InputError:
    return InputError(
        f"{place} unpacks to more than the limit of {most // 2**20} MB for its format"
    )


def whole_text(path: PathLike, most: int = 0) -> str:
    """Another program's output, in which only the ASCII matters."""
    return io.TextIOWrapper(io.BytesIO(content(path, most)), "utf-8-sig", "replace").read()


def seekable(path: PathLike) -> PathLike | io.BytesIO:
    """The path, or its content if it is compressed, for a reader that must jump about."""
    return path if uncompressed(path) == Path(path) else io.BytesIO(content(path))


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """A temporary path that replaces `path` only once the block has finished."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
