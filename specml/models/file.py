"""The model file. It holds only arrays and JSON, so loading it runs no code."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from specml.data.upgrade import upgrade_model
from specml.errors import InputError, unknown
from specml.files import PathLike, atomic
from specml.models.card import FORMAT_VERSION, Card

SHIPPED = Path(__file__).parent / "shipped"
MODEL_FILE = "model.specml"
Arrays = dict[str, np.ndarray]


def list_models() -> dict[str, dict[str, Any]]:
    """The cards of the shipped models, by name."""
    paths = sorted(SHIPPED.glob("*.specml"), key=lambda path: path.stem)
    return {path.stem: read_model(path)[0].model_dump(mode="json") for path in paths}


def locate(source: PathLike) -> Path:
    """The file of a shipped name, a run folder or a path."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.specml")}
    if isinstance(source, str) and source.lower() in shipped:
        return shipped[source.lower()]
    path = Path(source)
    if path.is_dir():
        if not (path / MODEL_FILE).exists():
            raise InputError(f"{path} has no {MODEL_FILE}: finish its training with --resume")
        return path / MODEL_FILE
    if path.exists():
        return path
    if path.suffix:
        raise InputError(f"{path} does not exist")
    raise unknown("model", str(source), shipped)


def write_model(path: PathLike, card: Card, arrays: Arrays) -> None:
    text, arrays = card.model_dump_json(), {k: v.copy(order="C") for k, v in arrays.items()}
    with atomic(path) as temporary:
        temporary.write_bytes(save(arrays, {"specml": text, "sha256": _checksum(text, arrays)}))


def read_model(path: Path) -> tuple[Card, Arrays]:
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{path} is truncated, damaged or not a model file ({error})") from None
    if "specml" not in metadata:
        raise InputError(f"{path} holds tensors, but is not a specml model")
    try:
        card = json.loads(text := metadata["specml"])
        if (version := card["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer specml: upgrade to load it")
        checked = version >= 3 or "sha256" in metadata
        if checked and metadata["sha256"] != _checksum(text, arrays):
            raise ValueError("its checksum does not match")
        card, arrays = upgrade_model(card, arrays)
        return Card.model_validate(card), arrays
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _checksum(card: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(card.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
