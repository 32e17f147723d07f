"""Galactic's SPC files, which GRAMS and many instruments write."""

from pathlib import Path

from specml.data.sample import Sample
from specml.errors import InputError, require
from specml.files import unpacked
from specml.io.measured import curves, headings
from specml.io.options import ReadOptions

SUFFIXES = (".spc",)
ONE_RECORD = ONLY_SPECTRA = True
_EXPERIMENTS = {7: "UV/VIS", 11: "Raman", 12: "fluorescence"}  # by the header's code


def read(path: Path, options: ReadOptions) -> list[Sample]:
    with unpacked(path) as plain:
        file = require("spcfile", "instruments").SPCFile(plain)
    if not (options.unit or headings.unit([file.x_unit]) or file.x_unit == "Arbitrary"):
        raise InputError(f"{path}: its axis is {file.x_unit}, which is no spectrum's")
    experiment = _EXPERIMENTS.get(file.header["experiment_type"], "")
    found = [curves.Curve(s.x, s.y, [file.x_unit], [file.y_unit], "", experiment) for s in file]
    return curves.samples(found, path, options)
