"""CP2K's table of ALMO delocalisation energies."""

import re
from pathlib import Path

import numpy as np

from specml.data.sample import Sample
from specml.data.water import strongest
from specml.errors import InputError
from specml.files import uncompressed

SUFFIXES = ()  # it is recognised by its content


def holds_pairs(text: str) -> bool:
    return bool(re.match(r"\s*\d+ +\d+ +-?\d\.\d+E[-+]\d+\s", text))


def read(path: Path, text: str) -> Sample:
    """The columns are acceptor, donor and hartree. Rows of a molecule with itself are dropped."""
    rows = [line.split() for line in text.splitlines() if line.strip()]
    if short := [number for number, row in enumerate(rows, 1) if len(row) != 3]:
        raise InputError(f"{path}, row {short[0]}: expected an acceptor, a donor and an energy")
    acceptors, donors, energies = np.array(rows, float).T
    pairs = np.column_stack([donors - 1, acceptors - 1, 1000 * energies])
    sites = strongest(pairs, int(pairs[:, :2].max()) + 1)
    name = re.sub(r"[-_]eda(-\d+)?$", "", uncompressed(path).stem)
    return Sample(name, str(path), pair_energies=pairs[donors != acceptors], sites=sites)
