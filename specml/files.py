"""Reading text and writing files safely."""

import errno
import io
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from specml.errors import InputError

MAX_BYTES = 2**29  # of a file that must be held whole, once it is decompressed
MAX_RECORD = 2**26  # of an instrument's file, or of one molecule in a longer file
MAX_LINE = 10_000_000
PathLike = str | os.PathLike[str]
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def uncompressed(path: PathLike) -> Path:
    """The name without its compression suffix: a.xyz for a.xyz.gz."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def suffix(path: PathLike) -> str:
    return uncompressed(path).suffix.lower()


def _encoding(file: IO[bytes], blocks: int = 2**10) -> str:
    """Judged on the first block that is more than ASCII."""
    for _ in range(blocks):
        block = file.read(2**16)
        if not block.isascii() or b"\0" in block[:2]:
            import chardet

            found = chardet.detect(block + file.read(2**10), include_encodings=_ENCODINGS)
            return found["encoding"] or "utf-8"
        if not block:
            break
    return "utf-8"


def lines(path: PathLike, errors: str = "strict") -> Iterator[str]:
    """The lines of a text file in UTF-8, UTF-16 or Windows-1252, which may be compressed."""
    from xopen import xopen

    with xopen(path, "rb", threads=0) as file:
        encoding = _encoding(file) if uncompressed(path) == Path(path) else _encoding(file, 16)
    with xopen(path, "rt", encoding=encoding, errors=errors, threads=0) as text:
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
    data = content(path, most)
    return io.TextIOWrapper(io.BytesIO(data), _encoding(io.BytesIO(data)), "replace").read()


def seekable(path: PathLike) -> PathLike | io.BytesIO:
    """The path, or its content if it is compressed, for a reader that must jump about."""
    return path if uncompressed(path) == Path(path) else io.BytesIO(content(path))


@contextmanager
def unpacked(path: PathLike) -> Iterator[Path]:
    """A plain copy of an instrument's file, for a library that takes only a path."""
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, uncompressed(path).name)).write_bytes(content(path, MAX_RECORD))
        yield copy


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
