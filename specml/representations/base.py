"""What every representation offers."""

from collections.abc import Sequence

import numpy as np

from specml.data.sample import Features, Sample


class Representation:
    """Subclasses take their options as keyword arguments with defaults."""

    needs_density = False
    atoms_per_batch = 1000  # when predicting

    def __call__(self, sample: Sample) -> Features:
        """One molecule's arrays. Each representation gives at least `numbers` [atoms]."""
        raise NotImplementedError

    def check(self, sample: Sample) -> None:
        """Refuse what cannot be represented, before a calculation is spent on it."""

    def collate(self, molecules: Sequence[Features]) -> Features:
        """One batch: atoms and pairs end to end, and everything else stacked.

        It gains `size` [molecules], the atom counts, and `molecule` [atoms], each atom's owner.
        """
        size = np.array([len(molecule["numbers"]) for molecule in molecules])
        batch = {"size": size, "molecule": np.repeat(np.arange(len(size)), size)}
        for name in molecules[0]:
            arrays = [molecule[name] for molecule in molecules]
            if name == "pairs":
                arrays = [a + first for a, first in zip(arrays, size.cumsum() - size, strict=True)]
            joined = name in ("numbers", "positions", "pairs")
            batch[name] = np.concatenate(arrays) if joined else np.stack(arrays)
        batch["numbers"] = batch["numbers"].astype(np.int64)
        return batch
