"""The finished calculations of a run, kept on disk so that it can resume."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from specml.data import store
from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.errors import InputError

# Rows that differ only in these share one calculation.
_OWN = ("id", "place", "split", "fold", "smiles", "solvent")


class Journal:
    """A folder beside the output, with a small data set file for each finished calculation."""

    def __init__(self, out: Path, level: str, conformers: int | None) -> None:
        self.out, self.level, self.conformers = out, level, conformers
        self.folder = out.with_name(f"{out.name}.partial")

    def path(self, sample: Sample) -> Path:
        """A hash of all that decides the result, so that an edited input is computed again."""
        structure = (
            sample.smiles if sample.positions is None else [a.tolist() for a in sample.geometry]
        )
        key = repr((self.level, self.conformers, structure, sample.charge))
        key += "" if sample.cell is None else repr(sample.cell.tolist())
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.h5"

    def read(self, sample: Sample) -> Sample | None:
        """The sample's finished calculation, or None if its file is missing or damaged."""
        try:
            return next(iter(Dataset.open(self.path(sample))), None)
        except InputError:
            return None

    def adopt(self, samples: list[Sample]) -> None:
        """Copy in the results of an existing output. It is an error if any would be lost."""
        wanted = {sample.id: sample for sample in samples if not sample.error}
        earlier = Dataset.open(self.out)
        for old in earlier:
            if not (old.id in wanted and old.level == self.level and _same(wanted[old.id], old)):
                raise InputError(
                    f"{self.out} already holds other data ({old.id}, {old.level or 'no level'}): "
                    "replace it with --overwrite, or choose another name"
                )
        for old in earlier:
            store.save([old], self.path(wanted[old.id]))

    def result(self, sample: Sample, failures: dict[Path, str]) -> Sample:
        """The labelled sample, with its own id and columns, or the sample with its error."""
        if sample.error or self.path(sample) in failures:
            return sample.failed(sample.error or failures[self.path(sample)])
        if not (found := self.read(sample)):
            raise InputError(f"cannot read {self.path(sample)}: run the command again to resume")
        own = {name: getattr(sample, name) for name in _OWN}
        computed = {k: v for k, v in found.columns.items() if k in ("homo", "lumo", "geometry")}
        return replace(found, **own, columns=sample.columns | computed)


def _same(sample: Sample, old: Sample) -> bool:
    moved = sample.positions is not None and sample.positions.tolist() != old.geometry[1].tolist()
    moved = moved or not np.array_equal(sample.cell, old.cell)  # type: ignore[arg-type]
    return (sample.smiles, sample.charge) == (old.smiles, old.charge) and not moved
