"""What every representation offers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.data.solvents import find_solvent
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
    strip_salts = True
    graph_only = False  # it reads no coordinates, so a cluster is a solvate like any other
    margins: Mapping[str, float] = {}  # of its traits. With any, models always keep to one family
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
    def starts(self) -> dict[str, int]:
        """Where each group of columns starts, by a name such as `atom_features.conjugated`."""
        return {
            f"{array}.{name}": start
            for array, groups in self.layout.items()
            for name, start in zip(groups, accumulate(groups.values(), initial=0), strict=False)
        }

    def group(self, features: Features, array: str, name: str) -> np.ndarray:
        """The columns of one group of features."""
        start = self.starts[f"{array}.{name}"]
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
        if not self.changes(sample):
            return sample
        from specml.data.chemistry import standardise

        return standardise(sample, clusters=not self.graph_only)

    def changes(self, header: Sample) -> bool:
        """Whether `prepare` may change the sample. Coordinates may turn out to be of a salt."""
        return self.strip_salts and (header.may_be_salt or not (header.smiles or header.facts))

    def check(self, sample: Sample) -> None:
        """Refuse what cannot be represented, before a calculation is spent on it."""

    def traits(self, features: Features) -> Features:
        """Numbers that mark a family, with one for each row that the sample has in a prediction."""
        return {}

    def warnings(self, features: Features) -> list[str]:
        """The reasons why a molecule is outside the domain of any model that is built on it."""
        return []

    def notes(self, sample: Sample, features: Features) -> list[str]:
        """What the user should know about a molecule's prediction."""
        if not self.solvent:
            return []
        if not sample.solvent:
            return [f"no solvent given: assumed {self.solvent}"]
        with suppress(ImportError):  # stored features are used without RDKit
            if not find_solvent(sample.solvent).dielectric_constant:
                return [f"the solvent {sample.solvent} is not listed: read as a SMILES"]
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
