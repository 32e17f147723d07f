"""Long tables for periodic boxes: a row for each water, or for each pair of waters."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from specml.data.sample import Sample, plain
from specml.errors import InputError
from specml.io.formats.table.cells import TOO_LONG, numbers, text

_NOT_VALUES = ("id", "name", "molecule", "smiles", "status", "message", "split", "fold", TOO_LONG)
_MILLIHARTREE = {"energy_hartree": 1000, "energy_mhartree": 1, "energy_mha": 1}


def holds_sites(frame: pd.DataFrame) -> bool:
    names = {name.lower(): name for name in frame}
    counted = "molecule" in names and not numbers(frame[[names["molecule"]]][:5])[1]
    return counted or {"donor", "acceptor"} <= names.keys()


def samples(frame: pd.DataFrame, place: str) -> Iterator[Sample]:
    frame = frame.rename(columns=plain)
    if "molecule" in frame:
        indices, columns = ["molecule"], [name for name in frame if name not in _NOT_VALUES]
    else:
        indices, columns = (
            ["donor", "acceptor"],
            [name for name in frame if name in _MILLIHARTREE][:1],
        )
    if not columns:
        raise InputError(f"{place} has no values: pairs need energy_hartree or energy_mhartree")
    values, faults = numbers(frame[indices + columns])
    counts = values[:, : len(indices)]
    for row in np.flatnonzero(~((counts >= 1) & (counts % 1 == 0)).all(1)):
        faults.setdefault(int(row), "molecules are counted in whole numbers from 1")
    for row in np.flatnonzero(frame.get(TOO_LONG, [])):
        faults[int(row)] = "more cells than the header has"
    keys = frame.get("id", frame.get("name", pd.Series("", frame.index)))
    for name, rows in keys.groupby(keys, sort=False).indices.items():
        bad = [row for row in rows if row in faults]
        found = Sample(text(name), f"{place}, row {frame.index[(bad or rows)[0]]}")
        own = values[rows][np.argsort(values[rows, 0], kind="stable")]
        if bad:
            yield found.failed(faults[bad[0]])
        elif len(indices) == 2:
            pairs = (own - [1, 1, 0]) * [1, 1, _MILLIHARTREE[columns[0]]]
            yield Sample(found.id, found.place, pair_energies=pairs)
        elif (own[:, 0] != np.arange(1, len(own) + 1)).any():
            yield found.failed("a molecule is missing or listed twice")
        else:
            yield Sample(found.id, found.place, sites=dict(zip(columns, own.T[1:], strict=True)))
