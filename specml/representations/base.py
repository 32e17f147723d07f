"""What every representation offers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample


class Representation:
    """Subclasses take their options as keyword arguments with defaults."""

    needs_density = False
    per_site = False  # a sample is a periodic box, and each array has a row for each site in it
    solvent: str | None = None  # if solvents count: the one that is assumed where none is given
    strip_salts = False
    vector = "vector"  # the array that regressors take, if it has one
    only: tuple[str, ...] = ()  # if its vector has `names`: those that a fitted model needs
    ragged: tuple[str, ...] = ("numbers", "positions", "pairs")  # whose length varies
    atoms_per_batch = 1000  # when predicting

    def __call__(self, sample: Sample) -> Features:
        """One molecule's arrays. Each representation gives at least `numbers` [atoms]."""
        raise NotImplementedError

    @property
    def widths(self) -> dict[str, int]:
        """The sizes of its arrays that an encoder must know."""
        return {}

    @property
    def names(self) -> list[str]:
        """Of its vector's entries, if they have any."""
        return []

    def options_for(self, data: Dataset) -> dict[str, Any]:
        """Values for the options that were left open, to suit this data."""
        return {}

    def prepare(self, sample: Sample) -> Sample:
        """The part of a sample that counts, alike in training and prediction."""
        if sample.cell is not None:
            return sample.failed("this is a periodic structure, but the model is for molecules")
        if self.strip_salts and "." in sample.smiles:
            from specml.data.salts import without_counter_ions

            return without_counter_ions(sample)
        return sample

    def check(self, sample: Sample) -> None:
        """Refuse what cannot be represented, before a calculation is spent on it."""

    def traits(self, features: Features) -> dict[str, float]:
        """Shares from 0 to 1 that mark a chemical family, for a recipe that keeps to one."""
        return {}

    def notes(self, features: Features) -> list[str]:
        """What the user should know about a molecule's prediction."""
        return []

    def site_targets(self, sample: Sample, features: Features) -> Features:
        """Targets of each site that depend on the features' own layout."""
        return {}

    def collate(self, molecules: Sequence[Features]) -> Features:
        """One batch: atoms and pairs end to end, and everything else stacked.

        It gains `size` [molecules], the atom counts, and `molecule` [atoms], each atom's owner.
        """
        size = np.array([len(molecule["numbers"]) for molecule in molecules])
        batch = {}
        for name in molecules[0]:
            arrays = [molecule[name] for molecule in molecules]
            joined = self.per_site or name in self.ragged
            batch[name] = np.concatenate(arrays) if joined else np.array(arrays)
            if name == "pairs":
                firsts = np.repeat(size.cumsum() - size, [len(pairs) for pairs in arrays])
                batch[name] = batch[name] + firsts[:, None]
        size = np.ones(size.sum(), int) if self.per_site else size
        batch["numbers"] = batch["numbers"].astype(np.int64)
        return batch | {"size": size, "molecule": np.repeat(np.arange(len(size)), size)}
