"""Openly licensed data sets, downloaded from their makers' repositories and converted.

`catalogue.yaml` pins each download to a commit and a SHA-256 sum. `converters` has a function for
each set, which asks for its files and yields the tables to write.
"""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import yaml

from specml.errors import InputError, unknown
from specml.files import PathLike, atomic
from specml.progress import progress

log = logging.getLogger(__name__)
SERVER = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Download:
    repository: str
    commit: str
    sha256: str  # of its files' contents, one after another


@dataclass(frozen=True)
class PublicSet:
    about: str
    credit: str
    licence: str
    downloads: dict[str, Download]


@cache
def catalogue() -> tuple[dict[str, PublicSet], dict[str, str]]:
    """The sets that can be fetched, and why each of the others cannot."""
    entries = yaml.safe_load(Path(__file__).with_name("catalogue.yaml").read_text("utf-8"))
    for entry in entries["sets"].values():
        entry["downloads"] = {k: Download(**v) for k, v in entry["downloads"].items()}
    return {k: PublicSet(**v) for k, v in entries["sets"].items()}, entries["unavailable"]


def find_set(name: str) -> PublicSet:
    sets, unavailable = catalogue()
    if name in unavailable:
        raise InputError(f"{name} cannot be fetched. {unavailable[name]}")
    if name not in sets:
        raise unknown("data set", name, sets)
    return sets[name]


def fetch(
    name: str, folder: PathLike = "data", overwrite: bool = False, server: str = SERVER
) -> list[Path]:
    """Download and convert a public data set into `folder/name`, and return its files.

    A `server` other than GitHub's has the same layout: OWNER/REPOSITORY/COMMIT/PATH.
    """
    from xopen import xopen

    from specml.io.public import converters

    entry, folder = find_set(name), Path(folder, name)
    if not overwrite and any(folder.glob("[!.]*")):
        raise InputError(f"{folder} already holds files: replace them with --overwrite")
    kept = folder / ".downloads"  # until all is written, so that a second try resumes

    def get(part: str, *paths: str) -> list[bytes]:
        return _download(entry.downloads[part], paths, server, kept / part)

    files = dict(getattr(converters, name.replace("-", "_"))(get))
    sources = {
        f"https://github.com/{d.repository} at {d.commit}": 0 for d in entry.downloads.values()
    }
    notice = [entry.about, f"Credit: {entry.credit}", f"Licence: {entry.licence}", *sources]
    log.info("\n  ".join([f"{name}: {notice[0]}", *notice[1:]]))
    files["CREDIT"] = "\n".join([*notice, ""]).encode()
    for file, content in files.items():
        packing = {"format": "xz", "compresslevel": 1} if file.endswith(".xz") else {}
        with atomic(folder / file) as path, xopen(path, "wb", threads=0, **packing) as output:  # type: ignore[call-overload]
            output.write(content)
    shutil.rmtree(kept)
    return [folder / file for file in files]


def _download(source: Download, paths: Sequence[str], server: str, folder: Path) -> list[bytes]:
    """The files' contents. Nothing is parsed before their sum has been checked."""
    import pooch

    root = f"{server.rstrip('/')}/{source.repository}/{source.commit}"
    folder.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(partial(_retrieve, folder), [f"{root}/{quote(p)}" for p in paths])
        contents = list(progress(found, "Downloading", len(paths), "files"))
    if hashlib.sha256(b"".join(contents)).hexdigest() != source.sha256:
        shutil.rmtree(folder)
        raise InputError(
            f"what {root} gave for {paths[0]} does not have the pinned SHA-256 sum, "
            "so it was deleted. A proxy may have changed it"
        )
    return contents


def _retrieve(folder: Path, url: str) -> bytes:
    import pooch

    try:
        return Path(pooch.retrieve(url, None, path=folder)).read_bytes()
    except OSError as error:  # those of `requests` too
        cause = getattr(getattr(error, "response", None), "reason", type(error).__name__)
        raise InputError(f"cannot download {url} ({cause}). Another try will resume") from error
