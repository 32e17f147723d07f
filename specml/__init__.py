"""Predict molecular spectra, and train models that do."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"

if TYPE_CHECKING:
    from specml.analysis.benchmark import benchmark as benchmark
    from specml.data.dataset import Dataset as Dataset
    from specml.io.reader import read as read
    from specml.labelling.runner import label as label
    from specml.models.model import Model as Model
    from specml.models.model import load as load
    from specml.models.scores import evaluate as evaluate
    from specml.training.run import train as train

# Each name is imported on first use, so that `import specml` loads neither torch nor RDKit.
_HOMES = {
    "InputError": "errors",
    "Grid": "spectra",
    "LineShape": "spectra",
    "Spectrum": "spectra",
    "Sticks": "spectra",
    "Recipe": "recipes",
    "load_recipe": "recipes",
    "register_encoder": "recipes",
    "register_head": "recipes",
    "register_loss": "recipes",
    "register_metric": "recipes",
    "to_pyg": "nn.encoders.pyg",
    "Dataset": "data.dataset",
    "Prediction": "data.prediction",
    "Sample": "data.sample",
    "read": "io.reader",
    "fetch": "io.public",
    "write": "io.writer",
    "label": "labelling.runner",
    "Model": "models.model",
    "featurize": "models.features",
    "list_models": "models.file",
    "load": "models.model",
    "evaluate": "models.scores",
    "train": "training.run",
    "benchmark": "analysis.benchmark",
    "compare": "analysis.benchmark",
    "tune": "training.search",
    "query": "analysis.query",
    "explain": "analysis.explanation",
    "screen": "analysis.screen",
    "match": "analysis.match",
    "write_report": "analysis.report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'specml' has no attribute {name!r}")
    return getattr(import_module(f"specml.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
