"""A data set, split, featurised once, and served in batches."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from torch.utils.data import DataLoader, DistributedSampler

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.data.splits import split
from specml.errors import InputError
from specml.files import PathLike
from specml.models.domain import Domain
from specml.models.features import Featuriser
from specml.models.target_choice import choose_targets
from specml.nn import rotation
from specml.nn.layers import Batch
from specml.progress import progress
from specml.recipes import Recipe, load_recipe
from specml.representations.base import Representation
from specml.representations.density import Density
from specml.representations.geometry import Geometry
from specml.representations.water import Waters


class SpectraDataModule(lightning.LightningDataModule):
    """The shared base, which holds every molecule's features and targets in memory."""

    def __init__(self, data: Dataset, recipe: Recipe | PathLike) -> None:
        super().__init__()
        self.recipe = load_recipe(recipe)
        self.featuriser = Featuriser(self.recipe)
        self.split = split(self.featuriser.prepared(data), **self.recipe.split.model_dump())
        self.domain = Domain.of(self.split.train.headers())
        self.targets = choose_targets(self.recipe, self.split.train)
        self._examples: dict[str, list[Features]] = {}

    @staticmethod
    def for_recipe(data: Dataset, recipe: Recipe) -> "SpectraDataModule":
        representation = Featuriser(recipe).representation
        kinds = {Density: DensityDataModule, Geometry: GeometryDataModule, Waters: SiteDataModule}
        fitting = (kind for base, kind in kinds.items() if isinstance(representation, base))
        return next(fitting, SpectraDataModule)(data, recipe)

    def examples(self, part: str) -> list[Features]:
        """Features and targets of `train`, `val` or `test`, less molecules with unseen elements."""
        if part not in self._examples:
            data = getattr(self.split, part)
            known = [sample for sample in data if not self.domain.admit(sample).error]
            rows = progress(self.featuriser.each(known), f"Preparing {part}", len(known))
            self._examples[part] = [each for row in rows for each in self._kept(*row)]
            if part != "test" and data and not self._examples[part]:
                raise InputError(f"every {part} molecule has an element that no training one has")
        return self._examples[part]

    def _kept(self, sample: Sample, features: Features) -> list[Features]:
        try:
            if sample.error:
                raise InputError(sample.error)
            whole = features | self.targets.of(sample) | self.targets.given(sample)
            whole["scalars"] = self.targets.encoded(whole["scalars"], whole.get("offsets"))
            return [self.keep(example) for example in self.examples_of(sample, whole)]
        except InputError as error:
            raise InputError(f"{sample.where}: {error}") from None

    def examples_of(self, sample: Sample, features: Features) -> Iterator[Features]:
        yield features

    def whole(self, most: int = 10**9, part: str = "train") -> Batch:
        """A part's examples as one batch, thinned evenly to `most`."""
        examples = self.examples(part)
        indices = np.linspace(0, len(examples) - 1, min(most, len(examples))).astype(int).tolist()
        return _Batches(lambda n: self.fetch(examples[n]), self.featuriser.representation)[indices]

    def keep(self, example: Features) -> Features:
        """What stays in memory of an example."""
        return example

    def fetch(self, kept: Features) -> Features:
        """The inverse of `keep`."""
        return kept

    def training_example(self, index: int) -> Features:
        return self.fetch(self.examples("train")[index])

    def calibration_set(self) -> Dataset:
        """The validation split, in each form in which the model learns to see molecules."""
        return self.split.val

    def train_dataloader(self) -> DataLoader[Batch]:
        return self._loader("train", shuffle=True)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._loader("val")

    def test_dataloader(self) -> DataLoader[Batch]:
        return self._loader("test")

    predict_dataloader = test_dataloader

    def on_after_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        if not (self.recipe.training.rotate and self.trainer and self.trainer.training):
            return batch
        rotations = rotation.random_rotations(len(batch["size"])).to(batch["size"].device)
        return rotation.turn(batch, rotations, self.targets.row)

    def _loader(self, part: str, shuffle: bool = False) -> DataLoader[Batch]:
        examples, settings = self.examples(part), self.recipe.training
        sampler = BatchShares(
            len(examples), settings.batch_size, settings.seed if shuffle else None
        )
        example = self.training_example if shuffle else lambda index: self.fetch(examples[index])
        batches = _Batches(example, self.featuriser.representation)
        return DataLoader(batches, batch_size=None, sampler=sampler)


class GeometryDataModule(SpectraDataModule):
    """At times it puts a conformer made from the SMILES in place of the true geometry.

    The targets stay, so a model learns what a force field gets wrong, and how little one conformer
    says about the fine structure.
    """

    @cached_property
    def stand_ins(self) -> list[Features]:
        samples = self.split.train if self.recipe.stand_in_share else Dataset([])
        return list(progress(self.featuriser.stand_ins(samples), "Making conformers", len(samples)))

    def training_example(self, index: int) -> Features:
        example = super().training_example(index)
        if example["generated"] and torch.rand(()) < 1 / 3:
            # Trained on SMILES alone, a model must still know what to do with a user's geometry.
            return example | {"generated": np.array(False)}
        if self.stand_ins and self.stand_ins[index] and torch.rand(()) < self.recipe.stand_in_share:
            example = example | self.stand_ins[index]
            if "tensor" in example:  # it belongs to the other frame
                example["tensor"] = np.full_like(example["tensor"], np.nan)
        return example

    def train_dataloader(self) -> DataLoader[Batch]:
        _ = self.stand_ins  # made before the training clock starts
        return super().train_dataloader()

    def calibration_set(self) -> Dataset:
        if not self.recipe.stand_in_share:
            return self.split.val
        samples, key = list(self.split.val), self.featuriser.key
        pairs = zip(samples, self.featuriser.stand_ins(samples), strict=True)
        return Dataset(samples + [replace(s.as_typed(), features={key: f}) for s, f in pairs if f])


class DensityDataModule(SpectraDataModule):
    """Volumes wait in a temporary folder, so that memory does not grow with the data set."""

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="specml-")

    def keep(self, example: Features) -> Features:
        with tempfile.NamedTemporaryFile(dir=self._folder.name, delete=False) as file:
            np.save(file, example["density"])
        return example | {"density": np.array(file.name)}

    def fetch(self, kept: Features) -> Features:
        return kept | {"density": np.load(Path(str(kept["density"])))}


class SiteDataModule(SpectraDataModule):
    """Each water of a box is an example of its own."""

    def examples_of(self, sample: Sample, features: Features) -> Iterator[Features]:
        whole = features | self.featuriser.representation.site_targets(sample, features)
        if (count := len(whole["numbers"])) != len(whole["scalars"]):
            raise InputError(
                f"it holds {count} waters, but has targets for {len(whole['scalars'])}"
            )
        for row in range(count):
            yield {name: array[row : row + 1] for name, array in whole.items()}


class _Batches(torch.utils.data.Dataset[Batch]):
    def __init__(self, example: Callable[[int], Features], representation: Representation) -> None:
        self.example, self.representation = example, representation

    def __getitem__(self, indices: Sequence[int]) -> Batch:
        batch = self.representation.collate([self.example(index) for index in indices])
        batch["index"] = np.array(indices)
        return {name: torch.from_numpy(array) for name, array in batch.items()}


class BatchShares(DistributedSampler[Any]):
    """This process's share of each batch, so that a run does not depend on the device count.

    Unlike Lightning's own sampler, it repeats no sample. Being a `DistributedSampler` keeps
    Lightning from replacing it. A `seed` shuffles, anew in each epoch.
    """

    def __init__(self, count: int, batch_size: int, seed: int | None) -> None:
        processes, rank = (None, None) if torch.distributed.is_initialized() else (1, 0)
        super().__init__(range(count), processes, rank, seed=seed or 0)  # type: ignore[arg-type]
        self.count, self.shuffle = count, seed is not None
        self.batch_size = max(batch_size, self.num_replicas)

    def __iter__(self) -> Iterator[list[int]]:
        rng = np.random.default_rng([self.seed, self.epoch])
        order = rng.permutation(self.count) if self.shuffle else np.arange(self.count)
        for batch in np.split(order, range(self.batch_size, self.count, self.batch_size)):
            share = batch[self.rank :: self.num_replicas].tolist()
            # In training, every process must take the same number of steps.
            if len(batch) >= self.num_replicas if self.shuffle else share:
                yield share

    def __len__(self) -> int:
        return sum(1 for _ in self)
