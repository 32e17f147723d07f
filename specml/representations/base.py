"""What every representation offers."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.targets import Scope

# What an array's rows stand for. That of a whole molecule gains this axis only in a batch.
# Those of `atom indices` are pairs or larger sets of atoms, which a batch counts from its start.
Rows = Literal["molecule", "atom", "atom indices", "item"]


class Representation:
    """Subclasses take their options as keyword arguments with defaults."""

    scope: Scope = "molecule"  # what a row of a batch stands for
    datamodule = "molecules"  # its name in `DATAMODULES`
    needs_density = False
    solvent: str | None = None  # if solvents count: the one that is assumed where none is given
    strip_salts = False
    vector = "vector"  # the array that regressors take, if it has one
    only: tuple[str, ...] = ()  # if its vector has `names`: those that a fitted model needs
    atoms_per_batch = 1000  # when predicting

    def __call__(self, sample: Sample) -> Features:
        """One molecule's `arrays`."""
        raise NotImplementedError

    @property
    def arrays(self) -> dict[str, Rows]:
        """Every array that it gives. All have `numbers`, the atomic numbers."""
        return {"numbers": "atom", self.vector: "molecule"}

    @property
    def layout(self) -> Mapping[str, Mapping[str, int]]:
        """For arrays of features: the name and width of each group of columns, in order."""
        return {}

    @property
    def widths(self) -> dict[str, int]:
        return {array: sum(groups.values()) for array, groups in self.layout.items()}

    @cached_property
    def columns(self) -> dict[str, int]:
        """Where each group of columns starts, by a name such as `atom_features.conjugated`."""
        return {
            f"{array}.{name}": start
            for array, groups in self.layout.items()
            for name, start in zip(groups, accumulate(groups.values(), initial=0), strict=False)
        }

    def group(self, features: Features, array: str, name: str) -> np.ndarray:
        """The columns of one group of features."""
        start = self.columns[f"{array}.{name}"]
        return features[array][..., start : start + self.layout[array][name]]

    @property
    def names(self) -> list[str]:
        """Of its vector's entries, if they have any."""
        return []

    def seconds(self, sample: Sample) -> float:
        """Roughly what the sample costs, by which work is shared among processes."""
        return 5e-4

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

    def changes(self, header: Sample) -> bool:
        """Whether `prepare` may change the sample."""
        return self.strip_salts and "." in header.smiles

    def check(self, sample: Sample) -> None:
        """Refuse what cannot be represented, before a calculation is spent on it."""

    def traits(self, features: Features) -> dict[str, float]:
        """Shares from 0 to 1 that mark a chemical family, for a recipe that keeps to one."""
        return {}

    def notes(self, features: Features) -> list[str]:
        """What the user should know about a molecule's prediction."""
        return []

    def collate(self, molecules: Sequence[Features]) -> Features:
        """One batch, with rows end to end. Targets and other undeclared arrays are stacked.

        It gains `size` [molecules], the atom counts, and `molecule` [atoms], each atom's owner.
        """
        size, declared = np.array([len(molecule["numbers"]) for molecule in molecules]), self.arrays
        batch = {}
        for name in molecules[0]:
            arrays, rows = (
                [molecule[name] for molecule in molecules],
                declared.get(name, "molecule"),
            )
            batch[name] = np.array(arrays) if rows == "molecule" else np.concatenate(arrays)
            if rows == "atom indices":
                firsts = np.repeat(size.cumsum() - size, [len(each) for each in arrays])
                batch[name] = batch[name] + firsts[:, None]
        batch["numbers"] = batch["numbers"].astype(np.int64)
        return batch | {"size": size, "molecule": np.repeat(np.arange(len(size)), size)}
