"""A trained model, and its predictions."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict
from safetensors.torch import save as serialise
from torch import nn

from specml.data.dataset import Dataset
from specml.data.prediction import Prediction
from specml.data.sample import Features, Sample
from specml.errors import InputError
from specml.files import PathLike, atomic
from specml.io import reading
from specml.models.domain import Domain
from specml.models.features import Featurizer
from specml.models.targets import Targets
from specml.nn.encoders import Inputs
from specml.nn.network import Network
from specml.progress import batched, progress
from specml.recipes import ENCODERS, HEADS, REPRESENTATIONS, Recipe
from specml.spectra import Spectrum

FORMAT_VERSION = 1
OWN_ENCODER = "own"  # the recipe's name for a module that the user passed in


class Card(BaseModel):
    """All that a model file holds beside its tensors."""

    model_config = ConfigDict(extra="forbid")
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    targets: Targets
    domain: Domain
    level: str = ""  # of theory of the training data
    scores: dict[str, Any] = {}
    provenance: dict[str, Any] = {}  # free text and figures: the data, its credit, the command


class Model:
    def __init__(self, card: Card, encoder: nn.Module | None = None) -> None:
        self.card, self.recipe, self.targets = card, card.recipe, card.targets
        self.featurizer = Featurizer(card.recipe)
        if encoder is None:
            if card.recipe.encoder.name == OWN_ENCODER:
                raise InputError("this model has an encoder of your own: pass it as `encoder=`")
            inputs = Inputs(
                REPRESENTATIONS.options(card.recipe.representation), card.domain.elements
            )
            encoder = ENCODERS.build(card.recipe.encoder, inputs)
        outputs = card.targets.outputs
        head = HEADS.build(card.recipe.head, encoder, outputs) if outputs.grid else None
        self.network = Network(encoder, head, outputs).eval()
        self.molecules: dict[str, np.ndarray] = {}  # `fingerprints` of each part of its data

    def __repr__(self) -> str:
        return f"Model({self.recipe.name}, {self.parameters:,} parameters, for {self.card.domain})"

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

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

    def admit(self, sample: Sample) -> Sample:
        """The sample, failed if the model can say nothing about it."""
        limit = getattr(self.network.head, "max_atoms", math.inf)
        if sample.facts and sample.facts.atoms > limit:
            return sample.failed(f"{sample.facts.atoms} atoms, but this model's limit is {limit}")
        return self.card.domain.admit(sample)

    def predict(self, inputs: Any) -> Prediction:
        """For SMILES, files, RDKit or ASE objects, a `Dataset`, or a list of any of them."""
        return Prediction.concatenate(
            list(self.stream(inputs)) or [self._prediction([], self.run([]))]
        )

    def stream(self, inputs: Any) -> Iterator[Prediction]:
        """Like `predict`, but in batches, so that memory does not grow with the input."""
        samples = map(self.admit, reading.stream(inputs))
        featurised = progress(self.featurizer.each(samples), "Predicting")
        small = (self._predict(batch) for batch in self._batches(featurised))
        return map(Prediction.concatenate, batched(small, 32))

    @torch.inference_mode()
    def run(self, molecules: Sequence[Features]) -> Features:
        """The network's outputs for one batch of features."""
        if not molecules:
            points, scalars = len(self.targets.points), len(self.targets.scalars)
            shapes = {"scalars": [scalars], "scalars_std": [scalars]}
            shapes |= {"spectrum": [points], "spectrum_std": [points]} if points else {}
            shapes |= {"tensor": [6, points]} if self.targets.tensor else {}
            return {name: np.zeros((0, *shape), np.float32) for name, shape in shapes.items()}
        batch, device = self.featurizer.representation.collate(molecules), self.network.mean.device
        outputs = self.network.eval()({k: torch.from_numpy(v).to(device) for k, v in batch.items()})
        return {name: values.float().cpu().numpy() for name, values in outputs.items()}

    def _batches(
        self, rows: Iterable[tuple[Sample, Features]]
    ) -> Iterator[list[tuple[Sample, Features]]]:
        batch, atoms = [], 0
        for sample, features in rows:
            batch.append((sample, features))
            atoms += len(features["numbers"]) if features else 1
            if atoms >= self.featurizer.representation.atoms_per_batch:
                yield batch
                batch, atoms = [], 0
        if batch:
            yield batch

    def _predict(self, rows: list[tuple[Sample, Features]]) -> Prediction:
        usable = np.array([bool(features) for _, features in rows])
        outputs = {}
        for name, values in self.run([features for _, features in rows if features]).items():
            outputs[name] = np.full((len(rows), *values.shape[1:]), np.nan, np.float32)
            outputs[name][usable] = values
        finite = np.all([np.isfinite(v).reshape(len(rows), -1).all(1) for v in outputs.values()], 0)
        for values in outputs.values():
            values[~finite] = np.nan
        samples = [
            sample if good else sample.failed("the model gives no finite values for it")
            for (sample, _), good in zip(rows, finite, strict=True)
        ]
        return self._prediction(samples, outputs)

    def _prediction(self, samples: list[Sample], outputs: Features) -> Prediction:
        targets, status, messages = self.targets, [], []
        uncertainties = relative_uncertainty(outputs) if targets.grid else np.zeros(len(samples))
        for sample, uncertainty in zip(samples, uncertainties, strict=True):
            if sample.error:
                status.append("error")
                messages.append(f"{sample.place}: {sample.error}" if sample.place else sample.error)
            else:
                doubts = self.card.domain.doubts(sample, uncertainty)
                status.append("out_of_domain" if doubts else "ok")
                messages.append("; ".join(doubts))
        for name in outputs.keys() & {"spectrum", "spectrum_std", "tensor"}:
            outputs[name][..., targets.unseen] = np.nan
        scalars = {
            name + ending: outputs["scalars" + ending][:, column]
            for column, name in enumerate(targets.scalars)
            for ending in ("", "_std")
        }
        return Prediction(
            samples,
            status,
            messages,
            Spectrum(targets.grid, outputs["spectrum"], targets.quantity) if targets.grid else None,
            outputs.get("spectrum_std"),
            outputs.get("tensor"),
            scalars,
            line_width=targets.line.to("eV").fwhm if targets.line else 0.0,
            level=self.card.level,
        )


def relative_uncertainty(outputs: Features) -> np.ndarray:
    return np.nansum(outputs["spectrum_std"], 1) / np.nansum(outputs["spectrum"], 1).clip(1e-37)


def fingerprints(data: Dataset) -> np.ndarray:
    """A 64-bit hash of each molecule: enough to recognise it, but not a table of molecules."""
    hashes = [hashlib.sha256(s.known.skeleton.encode()).digest()[:8] for s in data.headers()]
    return np.frombuffer(b"".join(hashes), "<i8").copy()
