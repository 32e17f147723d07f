"""Predict molecular spectra, and train models that do."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from specml.analysis.benchmark import benchmark as benchmark
    from specml.data.dataset import Dataset as Dataset
    from specml.io.reading import read as read
    from specml.labeling.runner import label as label
    from specml.models.loading import load as load
    from specml.models.model import Model as Model
    from specml.models.scoring import evaluate as evaluate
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
    "register_loss": "recipes",
    "register_metric": "recipes",
    "Dataset": "data.dataset",
    "Prediction": "data.prediction",
    "Sample": "data.sample",
    "read": "io.reading",
    "write": "io.writing",
    "label": "labeling.runner",
    "Model": "models.model",
    "featurize": "models.features",
    "list_models": "models.loading",
    "load": "models.loading",
    "evaluate": "models.scoring",
    "train": "training.run",
    "benchmark": "analysis.benchmark",
    "compare": "analysis.benchmark",
    "tune": "training.tuning",
    "query": "analysis.query",
    "explain": "analysis.explaining",
    "screen": "analysis.screening",
    "match": "analysis.matching",
    "write_report": "analysis.report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'specml' has no attribute {name!r}")
    return getattr(import_module(f"specml.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
