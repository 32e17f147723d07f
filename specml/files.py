"""Reading text and writing files safely."""

import io
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def uncompressed(path: PathLike) -> Path:
    """The name without its compression suffix: a.xyz for a.xyz.gz."""
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def suffix(path: PathLike) -> str:
    return uncompressed(path).suffix.lower()


def lines(path: PathLike) -> Iterator[str]:
    """The lines of a UTF-8 text file, which may be compressed."""
    from xopen import xopen

    with xopen(path, "rt", encoding="utf-8-sig", threads=0) as text:
        yield from text


def seekable(path: PathLike) -> PathLike | io.BytesIO:
    """The path, or its content if it is compressed, for a reader that must jump about."""
    from xopen import xopen

    if uncompressed(path) == Path(path):
        return path
    with xopen(path, "rb", threads=0) as content:
        return io.BytesIO(content.read())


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
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
