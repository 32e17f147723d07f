"""A trained model."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from specml.data.dataset import Dataset
from specml.data.prediction import Prediction
from specml.data.sample import Features, Sample
from specml.errors import InputError
from specml.files import PathLike
from specml.models.card import Card
from specml.models.features import Admission, Featuriser
from specml.models.file import locate, read_model, write_model
from specml.models.predictors import build_predictor
from specml.models.stream import Pipeline
from specml.nn.heads import Head
from specml.nn.layers import single_precision
from specml.recipes.defaults import DEFAULT_MODEL

ROWS = 4096  # sites of a large box at a time


class Model:
    """A network, an ensemble or a regressor, with the card that describes it."""

    def __init__(self, card: Card, encoder: nn.Module | None = None) -> None:
        self.card, self.recipe, self.targets = card, card.recipe, card.targets
        self.featuriser = Featuriser(card.recipe, card.features)
        with single_precision():
            self.network = build_predictor(card, encoder).eval()
        self.molecules: dict[str, np.ndarray] = {}  # `molecule_hashes` of each part of its data

    def __repr__(self) -> str:
        return f"Model({self.recipe.name}, {self.parameters:,} parameters, for {self.card.domain})"

    def _repr_html_(self) -> str:
        from specml.data.display import html_table

        facts = {"predicts": ", ".join(each.name for each in self.targets.columns)}
        facts |= {"trained on": self.card.level, "domain": str(self.card.domain)}
        facts |= {k: v for k, v in self.card.provenance.items() if k in ("about", "data")}
        return html_table(repr(self), [facts])

    @property
    def parameters(self) -> int:
        return self.network.size

    @property
    def heads(self) -> list[Head]:
        return [head for network in self.network.networks[:1] for head in network.heads]

    @property
    def admission(self) -> Admission:
        heads = (each for each in self.network.modules() if isinstance(each, Head))
        limit = min((head.max_atoms for head in heads), default=math.inf)
        return partial(self.card.domain.admit, most_atoms=limit)

    def to(self, device: str | torch.device) -> "Model":
        self.network.to(device)
        return self

    def save(self, path: PathLike) -> None:
        arrays = {f"network.{k}": v.cpu().numpy() for k, v in self.network.state_dict().items()}
        write_model(
            path, self.card, arrays | {f"molecules.{k}": v for k, v in self.molecules.items()}
        )

    def used(self, data: Dataset, *parts: str) -> np.ndarray:
        """Which samples' molecules were in these parts of the model's own split."""
        known = [self.molecules[part] for part in parts if part in self.molecules]
        return np.isin(molecule_hashes(data), np.concatenate([np.zeros(0, np.int64), *known]))

    def predict(self, inputs: Any, **options: Any) -> Prediction:
        """For SMILES, files, RDKit or ASE objects, a `Dataset`, or a list of any of them.

        The options are those of `stream`.
        """
        batches = list(self.stream(inputs, **options))
        return Prediction.concatenate(batches or [self._pipeline().predict([])])

    def stream(
        self,
        inputs: Any,
        solvent: str | Sequence[str] | None = None,
        frequency_scale: float | None = None,
        **options: Any,
    ) -> Iterator[Prediction]:
        """Like `predict`, but in batches, so that memory does not grow with the input.

        `solvent` is for inputs that state none, and several give a row each. `frequency_scale`
        replaces the model's own factor. `workers` processes featurise, or else the Dask cluster at
        `scheduler` predicts. With `keys`, each sample also gets its skeleton. `cell`, `species`,
        `smiles_column`, `solvent_column` and `sheet` are as for `specml.read`.
        """
        return self._pipeline().with_scale(frequency_scale).stream(inputs, solvent, **options)

    def _pipeline(self) -> Pipeline:
        return Pipeline(
            self.card, self.targets, self.featuriser, self.admission, self.run, self.heads
        )

    @torch.inference_mode()
    def run(self, molecules: Sequence[Features]) -> Features:
        """The outputs for one batch of features, in the data's own units."""
        if not molecules:
            return {
                k: np.zeros((0, *shape), np.float32) for k, shape in self.targets.shapes.items()
            }
        batch, device = (
            self.featuriser.representation.collate(molecules),
            self.network.calibration.device,
        )
        batch.setdefault("source", np.zeros(len(batch["size"]), int))
        tensors = {name: torch.from_numpy(array).to(device) for name, array in batch.items()}
        parts = [tensors]
        if self.targets.scope == "site":
            starts = range(0, len(batch["size"]), ROWS)
            parts = [{k: v[start : start + ROWS] for k, v in tensors.items()} for start in starts]
        results = list(map(self.network.eval(), parts))
        names = results[0].keys() & {*self.targets.shapes, "novelty"}
        outputs = {k: torch.cat([r[k] for r in results]).float().cpu().numpy() for k in names}
        scalars, slopes = self.targets.decoded(outputs["scalars"], batch.get("offsets"))
        return outputs | {"scalars": scalars, "scalars_std": outputs["scalars_std"] * slopes}


def load(source: PathLike | Model = DEFAULT_MODEL, encoder: nn.Module | None = None) -> Model:
    """A shipped model by name, a model file or a run folder. A `Model` comes back as it is.

    `encoder` is a fresh instance of your own module, if the model was trained with one.
    """
    if isinstance(source, Model):
        return source
    card, arrays = read_model(path := locate(source))
    parts: dict[str, Features] = {"network": {}, "molecules": {}}
    try:
        for key, array in arrays.items():
            part, name = key.split(".", 1)
            parts[part][name] = array
        model = Model(card, encoder)
        model.network.load_state_dict({k: torch.tensor(v) for k, v in parts["network"].items()})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or does not fit its encoder: {error}") from None
    model.molecules = parts["molecules"]
    return model


def molecule_hash(sample: Sample) -> int:
    """64 bits: enough to recognise a molecule, but not a table of molecules."""
    digest = hashlib.sha256(sample.known.skeleton.encode()).digest()
    return int.from_bytes(digest[:8], "little", signed=True)


def molecule_hashes(data: Dataset) -> np.ndarray:
    return np.array([molecule_hash(sample) for sample in data.headers()], np.int64)
