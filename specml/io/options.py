"""The options of every reader, and the meaning of table columns, SDF fields and XYZ keys."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from specml.data.dataset import split_name
from specml.data.sample import Sample, parse_number
from specml.errors import InputError
from specml.spectra.kinds import parse_kind
from specml.spectra.units import parse_unit

_SOLVENTS = [f"solvent{gap}{word}" for word in ("smiles", "name") for gap in ("_", " ", "", "-")]
_SOLVENTS += ["smiles_solvent", "smiles solvent", "solvent (smiles)"]


@dataclass(frozen=True)
class ReadOptions:
    unit: str | None = None  # of bare numbers as headers, and of stick positions
    quantity: str | None = None  # of a spectrum table that names none
    targets: bool = True  # False reads the structures alone
    cell: Sequence[float] | None = None  # for coordinates that have none: a, b, c and the angles
    species: Sequence[str] = ()  # the element of each atom type, in a LAMMPS dump
    kind: str | None = None  # of the spectra: absorption, emission, ir or raman
    smiles_column: str | None = None
    solvent_column: str | None = None
    sheet: str | None = None  # of a workbook, by name or by number from 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "unit", self.unit and parse_unit(self.unit))
        object.__setattr__(self, "kind", self.kind and parse_kind(self.kind))


def annotate(sample: Sample, values: Mapping[str, str]) -> Sample:
    """Move the values that specml knows into their fields, and keep the rest as columns."""
    rest = dict(values)
    names = {name.lower(): name for name in values}

    def take(name: str) -> str:
        return rest.pop(names[name]).strip() if name in names else ""

    solvents = (values[names[name]].strip() for name in _SOLVENTS if name in names)
    sample = replace(
        sample,
        id=(take("id") if "id" in names else take("name")) or sample.id,
        split=split_name(take("split")) or sample.split,
        solvent=take("solvent") or next(filter(None, solvents), "") or sample.solvent,
        level=take("level") or sample.level,
    )
    try:
        fold, charge = _whole(take("fold"), "fold"), _whole(take("charge"), "charge")
    except InputError as error:
        sample, fold, charge = sample.failed(error), None, None
    return replace(
        sample,
        fold=sample.fold if fold is None else fold,
        charge=sample.charge if charge is None else charge,
        columns=sample.columns | rest,
    )


def _whole(text: str, name: str) -> int | None:
    value = parse_number(text, name)
    if math.isnan(value):
        return None
    if not value.is_integer():
        raise InputError(f"{name} is {text}, which is not a whole number")
    return int(value)
