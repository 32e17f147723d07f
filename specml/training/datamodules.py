"""A data set, featurised once, split, and served in batches."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import lightning
import numpy as np
import torch
from torch.utils.data import DataLoader

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.data.splits import Split, split
from specml.errors import InputError, some
from specml.files import PathLike
from specml.models.domain import Domain
from specml.models.features import Featuriser
from specml.models.references import baselines, references, source_of
from specml.models.target_choice import choose_targets
from specml.nn import rotation
from specml.nn.layers import Batch
from specml.progress import progress
from specml.recipes import DATAMODULES, HEADS, Recipe, load_recipe
from specml.targets import Targets
from specml.training.batches import Batches, BatchShares, Group
from specml.training.feature_store import stored

Example = tuple[Sample, Features]


@DATAMODULES.register("molecules")
class SpectraDataModule(lightning.LightningDataModule):
    """The shared base. `folder` is where features are stored, which all processes must see."""

    def __init__(
        self,
        data: Dataset,
        recipe: Recipe | PathLike,
        folder: PathLike | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
    ) -> None:
        super().__init__()
        self.data, self.recipe, self.folder = data, load_recipe(recipe), folder
        self.num_workers, self.pin_memory = num_workers, pin_memory
        self.featuriser, self.seed = Featuriser(self.recipe), self.recipe.training.seed
        self._examples: dict[str, list[Example]] = {}

    @staticmethod
    def for_recipe(data: Dataset, recipe: Recipe, **options: Any) -> "SpectraDataModule":
        name = Featuriser(recipe).representation.datamodule
        return DATAMODULES[name](data, recipe, **options)

    def prepare_data(self) -> None:
        _ = self.featurised

    def setup(self, stage: str) -> None:
        for part in {"fit": ("train", "val"), "validate": ("val",)}.get(stage, ("test",)):
            self.examples(part)

    @cached_property
    def featurised(self) -> Dataset:
        if self.featuriser.has_features(self.data):
            return self.featuriser.prepared(self.data)
        data = stored(self.data, self.featuriser, self.folder)
        if data.rejected:
            raise InputError(some([f"{s.where}: {s.error}" for s in data.rejected], 5, "; "))
        return data

    @cached_property
    def split(self) -> Split:
        return split(self.featurised, **self.recipe.split.model_dump())

    @cached_property
    def domain(self) -> Domain:
        return Domain.of(self.split.train.headers())

    @cached_property
    def targets(self) -> Targets:
        return choose_targets(self.recipe, self.split.train)

    def examples(self, part: str) -> list[Features]:
        """Features and targets of `train`, `val` or `test`, less molecules with unseen elements."""
        if part not in self._examples:
            data = getattr(self.split, part)
            samples = progress(data, f"Preparing {part}", len(data))
            known = (sample for sample in samples if not self.domain.admit(sample).error)
            self._examples[part] = [(s, each) for s in known for each in self._examples_of(s)]
            if part != "test" and data and not self._examples[part]:
                raise InputError(f"every {part} molecule has an element that no training one has")
        return [example for _, example in self._examples[part]]

    def _examples_of(self, sample: Sample) -> list[Features]:
        targets, features = self.targets, self.featuriser(sample)
        try:
            given = HEADS[self.recipe.head.name].references(sample, features, targets)
            whole = features | references(targets, sample, given) | baselines(targets, sample)
            whole["scalars"] = targets.encoded(whole["scalars"], whole.get("offsets"))
            if targets.sources:
                if (source := source_of(targets, sample)) is None:
                    names = some([each.name for each in targets.sources])
                    raise InputError(f"neither its source nor its level is one of {names}")
                weight = list(self.recipe.target.sources.values())[source].weight
                whole |= {"source": np.array(source), "weight": np.array(weight, np.float32)}
            return list(self.kept(whole))
        except InputError as error:
            raise InputError(f"{sample.where}: {error}") from None

    def kept(self, features: Features) -> Iterator[Features]:
        """What stays in memory of a sample: one example, or several."""
        yield features

    def example(self, part: str, index: int) -> Features:
        return self._examples[part][index][1]

    def training_example(self, index: int, epoch: int) -> Features:
        return self.example("train", index)

    def whole(self, most: int = 10**9, part: str = "train", size: int = 10**9) -> list[Batch]:
        """A part's examples, thinned evenly to `most`, in batches of up to `size`."""
        count = len(self.examples(part))
        indices = np.linspace(0, count - 1, min(most, count)).astype(int).tolist()
        batches = self._batches(part)
        return [batches[0, indices[n : n + size]] for n in range(0, len(indices), size)]

    def calibration_set(self) -> Dataset:
        """The validation split, in each form in which the model learns to see molecules."""
        return self.split.val

    def train_dataloader(self) -> DataLoader[Batch]:
        sources = np.array([each.get("source", 0) for each in self.examples("train")])
        counts = [source.rows for source in self.recipe.target.sources.values()] or [None]
        groups = [(np.flatnonzero(sources == n), count) for n, count in enumerate(counts)]
        batches = Batches(self.training_example, self.featuriser.representation.collate)
        return self._loader(batches, groups, self.seed)

    def val_dataloader(self, part: str = "val") -> DataLoader[Batch]:
        return self._loader(self._batches(part), [(np.arange(len(self.examples(part))), None)])

    def test_dataloader(self) -> DataLoader[Batch]:
        return self.val_dataloader("test")

    predict_dataloader = test_dataloader

    def on_after_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        if not (self.recipe.training.rotate and self.trainer and self.trainer.training):
            return batch
        rotations = rotation.random_rotations(len(batch["size"])).to(batch["size"].device)
        return rotation.turn(batch, rotations, next((s.row for s in self.targets.spectra), None))

    def _batches(self, part: str) -> Batches:
        return Batches(partial(self._plain_example, part), self.featuriser.representation.collate)

    def _plain_example(self, part: str, index: int, epoch: int) -> Features:
        return self.example(part, index)

    def _loader(
        self, batches: Batches, groups: list[Group], seed: int | None = None
    ) -> DataLoader[Batch]:
        return DataLoader(
            batches,
            batch_size=None,
            sampler=BatchShares(groups, self.recipe.training.batch_size, seed),
            num_workers=self.num_workers,
            pin_memory=self.pin_memory,
            generator=torch.Generator(),  # or starting it would draw from dropout's numbers
        )

    def __getstate__(self) -> dict[str, Any]:
        """What a loader's worker needs, where it is spawned and not forked."""
        return self.__dict__ | {"trainer": None}


@DATAMODULES.register("geometry")
class GeometryDataModule(SpectraDataModule):
    """At times it puts a conformer made from the SMILES in place of the true geometry.

    The targets stay, so a model learns what a force field gets wrong, and how little one conformer
    says about the fine structure.
    """

    @cached_property
    def generated_conformers(self) -> list[Features]:
        key = self.featuriser.conformer_key
        return [sample.features.get(key, {}) for sample, _ in self._examples["train"]]

    def training_example(self, index: int, epoch: int) -> Features:
        example = self.example("train", index)
        draws = np.random.default_rng([self.seed, epoch, index]).random(2)
        if example["generated"] and draws[0] < 1 / 3:
            # Trained on SMILES alone, a model must still know what to do with a user's geometry.
            return example | {"generated": np.array(False)}
        if draws[1] < self.recipe.conformer_share and self.generated_conformers[index]:
            example = example | self.generated_conformers[index]
            if "tensor" in example:  # it belongs to the other frame
                example["tensor"] = np.full_like(example["tensor"], np.nan)
        return example

    def calibration_set(self) -> Dataset:
        if not self.recipe.conformer_share:
            return self.split.val
        samples, key = list(self.split.val), self.featuriser.key
        pairs = ((s, s.features[self.featuriser.conformer_key]) for s in samples)
        return Dataset(samples + [replace(s.as_typed(), features={key: f}) for s, f in pairs if f])


@DATAMODULES.register("density")
class DensityDataModule(SpectraDataModule):
    """Voxels stay in the store, so that memory does not grow with the data set."""

    def kept(self, features: Features) -> Iterator[Features]:
        yield {name: array for name, array in features.items() if name != "density"}

    def example(self, part: str, index: int) -> Features:
        sample, kept = self._examples[part][index]
        return self.featuriser(sample) | kept


@DATAMODULES.register("sites")
class SiteDataModule(SpectraDataModule):
    """Each site of a box is an example of its own."""

    def kept(self, features: Features) -> Iterator[Features]:
        if (count := len(features["numbers"])) != len(features["scalars"]):
            raise InputError(
                f"it holds {count} sites, but has targets for {len(features['scalars'])}"
            )
        for row in range(count):
            yield {k: v[row : row + 1] if v.ndim else v[None] for k, v in features.items()}
