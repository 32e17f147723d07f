"""A trained model."""

import hashlib
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict
from safetensors.torch import save as serialise
from torch import nn

from specml.data.dataset import Dataset
from specml.data.prediction import Prediction
from specml.data.sample import Features, Sample
from specml.data.solvents import find_solvent
from specml.errors import InputError
from specml.files import PathLike, atomic
from specml.io.options import ReadOptions
from specml.io.sources import structures
from specml.memory import reuse_freed_blocks
from specml.models import stream as predicting
from specml.models.domain import Domain
from specml.models.features import Admission, Featuriser
from specml.models.regression import Regression
from specml.models.targets import Targets
from specml.nn.encoders import Inputs
from specml.nn.network import Network
from specml.nn.predictor import Predictor
from specml.parallel import on_cluster
from specml.progress import batched, progress
from specml.recipes import ENCODERS, HEADS, REPRESENTATIONS, Recipe

log = logging.getLogger(__name__)
FORMAT_VERSION = 2
OWN_ENCODER = "own"  # the recipe's name for a module that the user passed in
ROWS = 4096  # of a large box at a time


class Card(BaseModel):
    """All that a model file holds beside its tensors."""

    model_config = ConfigDict(extra="forbid")
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    targets: Targets
    domain: Domain
    features: list[str] = []  # the descriptors that were selected, best first
    pretrained: "Card | None" = None  # of the frozen network that a regressor builds on
    level: str = ""  # of theory of the training data
    scores: dict[str, Any] = {}
    provenance: dict[str, Any] = {}  # free text and figures: the data, its credit, the command


class Model:
    def __init__(self, card: Card, encoder: nn.Module | None = None) -> None:
        reuse_freed_blocks()
        self.card, self.recipe, self.targets = card, card.recipe, card.targets
        self.featuriser = Featuriser(card.recipe, card.features)
        self.network = self._predictor(encoder).eval()
        self.molecules: dict[str, np.ndarray] = {}  # `fingerprints` of each part of its data

    def _predictor(self, encoder: nn.Module | None) -> Predictor:
        recipe, outputs = self.recipe, self.targets.outputs
        representation = self.featuriser.representation
        if not recipe.encoder:
            source = Model(self.card.pretrained).network if self.card.pretrained else None
            return Regression(recipe, outputs, representation.vector, source)
        if encoder is None:
            if recipe.encoder.name == OWN_ENCODER:
                raise InputError("this model has an encoder of your own: pass it as `encoder=`")
            options = REPRESENTATIONS.options(recipe.representation) | representation.widths
            encoder = ENCODERS.build(recipe.encoder, Inputs(options, self.card.domain.elements))
        head = HEADS.build(recipe.head, encoder, outputs) if outputs.grid else None
        return Network(encoder, head, outputs, recipe.readout, recipe.landmarks)

    def __repr__(self) -> str:
        return f"Model({self.recipe.name}, {self.parameters:,} parameters, for {self.card.domain})"

    @property
    def parameters(self) -> int:
        return self.network.size

    def to(self, device: str | torch.device) -> "Model":
        self.network.to(device)
        return self

    def save(self, path: PathLike) -> None:
        tensors = {f"network.{k}": v for k, v in self.network.state_dict().items()}
        tensors |= {f"molecules.{k}": torch.from_numpy(v) for k, v in self.molecules.items()}
        copies = {
            k: v.cpu().clone(memory_format=torch.contiguous_format) for k, v in tensors.items()
        }
        with atomic(path) as temporary:
            temporary.write_bytes(serialise(copies, {"specml": self.card.model_dump_json()}))

    def used(self, data: Dataset, *parts: str) -> np.ndarray:
        """Which samples' molecules were in these parts of the model's own split."""
        known = [self.molecules[part] for part in parts if part in self.molecules]
        return np.isin(fingerprints(data), np.concatenate([np.zeros(0, np.int64), *known]))

    @property
    def admission(self) -> Admission:
        limit = getattr(getattr(self.network, "head", None), "max_atoms", math.inf)
        return partial(self.card.domain.admit, most_atoms=limit)

    def predict(self, inputs: Any, **options: Any) -> Prediction:
        """For SMILES, files, RDKit or ASE objects, a `Dataset`, or a list of any of them.

        The options are those of `stream`.
        """
        return Prediction.concatenate(
            list(self.stream(inputs, **options)) or [predicting.predict_batch(self, [], 1)]
        )

    def stream(
        self,
        inputs: Any,
        solvent: str | None = None,
        frequency_scale: float | None = None,
        cell: Sequence[float] | None = None,
        species: Sequence[str] = (),
        scheduler: str | None = None,
        keys: bool = False,
    ) -> Iterator[Prediction]:
        """Like `predict`, but in batches, so that memory does not grow with the input.

        `solvent` and `cell` are for inputs that state none, and `species` names the atom types of
        a LAMMPS dump. `frequency_scale` replaces the model's own factor. `scheduler` is the
        address of a Dask cluster. With `keys`, each sample also gets its skeleton.
        """
        samples = self.samples(inputs, solvent, cell, species)
        scale = frequency_scale or self.targets.frequency_scale
        if scale != 1 and not (self.targets.grid and 0.5 < scale < 1.5):
            raise InputError("a frequency scale lies between 0.5 and 1.5, and needs a spectrum")
        per_site = self.featuriser.representation.per_site
        samples = iter(progress(samples, "Predicting", unit="frames" if per_site else "molecules"))
        if scheduler:
            tasks = batched(map(self.featuriser.portable, samples), 1 if per_site else 256)
            return on_cluster(
                partial(Model.predict, frequency_scale=scale, keys=keys), self, tasks, scheduler
            )
        rows = self.featuriser.each(samples, self.admission, keys)
        small = predicting.side_by_side(self, predicting.batches(self, rows), scale)
        return small if per_site else map(Prediction.concatenate, batched(small, 32))

    def samples(
        self,
        inputs: Any,
        solvent: str | None = None,
        cell: Sequence[float] | None = None,
        species: Sequence[str] = (),
    ) -> Iterator[Sample]:
        samples = structures(inputs, ReadOptions(targets=False, cell=cell, species=species))
        if not solvent:
            return samples
        if not self.featuriser.representation.solvent:
            log.warning(f"This model takes no solvent, so {solvent} has no effect.")
            return samples
        find_solvent(solvent)
        return (s if s.solvent else replace(s, solvent=solvent, features={}) for s in samples)

    @torch.inference_mode()
    def run(self, molecules: Sequence[Features]) -> Features:
        """The outputs for one batch of features, in the data's own units."""
        if not molecules:
            shapes = self.network.shapes.items()
            return {name: np.zeros((0, *shape), np.float32) for name, shape in shapes}
        representation, device = self.featuriser.representation, self.network.mean.device
        batch, results = representation.collate(molecules), []
        starts = range(0, len(batch["size"]), ROWS) if representation.per_site else [None]
        for rows in (slice(start, None if start is None else start + ROWS) for start in starts):
            tensors = {
                name: torch.from_numpy(array[rows]).to(device) for name, array in batch.items()
            }
            results.append(self.network.eval()(tensors))
        outputs = {k: torch.cat([r[k] for r in results]).float().cpu().numpy() for k in results[0]}
        outputs["scalars"], outputs["scalars_std"] = self.targets.decoded(
            outputs["scalars"], outputs["scalars_std"], batch.get("offsets")
        )
        return outputs


def molecule_hash(sample: Sample) -> int:
    """64 bits: enough to recognise a molecule, but not a table of molecules."""
    digest = hashlib.sha256(sample.known.skeleton.encode()).digest()
    return int.from_bytes(digest[:8], "little", signed=True)


def fingerprints(data: Dataset) -> np.ndarray:
    return np.array([molecule_hash(sample) for sample in data.headers()], np.int64)
