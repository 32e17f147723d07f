"""Bruker's OPUS files, whose names end in a number."""

from pathlib import Path

from specml.data.sample import Sample
from specml.errors import InputError, require, some
from specml.files import unpacked
from specml.io.measured import curves
from specml.io.options import ReadOptions

SUFFIXES = (".0", ".opus")
ONE_RECORD = ONLY_SPECTRA = True
_UNITS = {"WN": "cm-1", "MI": "µm"}
_RESULTS = {"a": "absorbance", "atr": "absorbance", "t": "transmittance"}
_RESULTS |= {"ra": "Raman intensity", "e": "emission", "km": "Kubelka-Munk", "logr": "log(1/R)"}


def read(path: Path, options: ReadOptions) -> list[Sample]:
    with unpacked(path) as plain:
        file = require("brukeropus", "instruments").read_opus(str(plain))
    if not file:
        raise InputError(f"{path} is not an OPUS file")
    # A file also keeps the interferograms and single beams from which its result came.
    key = next((key for key in _RESULTS if key in file.all_data_keys), None)
    if not key:
        held = some([getattr(file, key).label for key in file.all_data_keys], 9)
        raise InputError(f"{path} holds no absorbance, transmittance or Raman data, only {held}")
    block = getattr(file, key)
    unit, title = _UNITS.get(block.params.dxu, ""), getattr(file.params, "snm", "")
    rows = block.y.reshape(-1, len(block.x))
    found = [curves.Curve(block.x, y, [unit], [_RESULTS[key]], title) for y in rows]
    return curves.samples(found, path, options)
