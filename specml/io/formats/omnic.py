"""Thermo's OMNIC files: one spectrum (SPA), or a group (SPG)."""

from pathlib import Path

from specml.data.sample import Sample
from specml.errors import require
from specml.files import MAX_RECORD, content, suffix
from specml.io.measured import curves
from specml.io.options import ReadOptions

SUFFIXES = (".spa", ".spg")
ONE_RECORD = ONLY_SPECTRA = True


def read(path: Path, options: ReadOptions) -> list[Sample]:
    library = require("spectrochempy_omnic", "instruments")
    file = library.OMNICReader(content(path, MAX_RECORD), suffix=suffix(path))
    # The library calls an interferogram the detector's signal.
    axis, heading = (
        f"{file.x_title} {file.x_units}",
        file.title.replace("detector", "interferogram"),
    )
    found = [
        curves.Curve(file.x, y, [axis], [heading], title)
        for y, title in zip(file.data, file.y_labels[1], strict=True)
    ]
    return curves.samples(found, path, options)
