"""Models from names, files and run folders. A file holds only tensors and JSON, so runs no code."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from specml.errors import InputError, unknown
from specml.files import PathLike

if TYPE_CHECKING:
    from torch import nn

    from specml.models.model import Model

SHIPPED = Path(__file__).parent / "shipped"
MODEL_FILE = "model.specml"


def load(source: "PathLike | Model" = "uv", encoder: "nn.Module | None" = None) -> "Model":
    """A shipped model by name, a model file or a run folder. A `Model` comes back as it is.

    `encoder` is a fresh instance of your own module, if the model was trained with one.
    """
    from safetensors.torch import load_file

    from specml.models.model import FORMAT_VERSION, Card, Model

    if isinstance(source, Model):
        return source
    path = locate(source)
    card = read_card(path)
    if card.get("format_version", 0) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer specml: upgrade to load it")
    parts: dict[str, dict[str, Any]] = {"network": {}, "molecules": {}}
    try:
        for key, tensor in load_file(path).items():
            part, name = key.split(".", 1)
            parts[part][name] = tensor
        model = Model(Card.model_validate(card), encoder)
        model.network.load_state_dict(parts["network"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or does not fit its encoder: {error}") from None
    model.molecules = {name: tensor.numpy() for name, tensor in parts["molecules"].items()}
    return model


def list_models() -> dict[str, dict[str, Any]]:
    """The cards of the shipped models, by name."""
    return {
        path.stem: read_card(path)
        for path in sorted(SHIPPED.glob("*.specml"), key=lambda p: p.stem)
    }


def locate(source: PathLike) -> Path:
    shipped = {path.stem: path for path in SHIPPED.glob("*.specml")}
    if isinstance(source, str) and source.lower() in shipped:
        return shipped[source.lower()]
    path = Path(source)
    if path.is_dir():
        if not (path / MODEL_FILE).exists():
            raise InputError(f"{path} has no {MODEL_FILE}: finish its training with --resume")
        return path / MODEL_FILE
    if not path.exists():
        raise (
            InputError(f"{path} does not exist")
            if path.suffix
            else unknown("model", str(source), shipped)
        )
    return path


def read_card(path: Path) -> dict[str, Any]:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            return dict(json.loads((file.metadata() or {})["specml"]))
    except SafetensorError as error:
        raise InputError(f"{path} is truncated, or is not a model file ({error})") from None
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} holds tensors, but is not a specml model") from None
