"""Predictions as JCAMP-DX: one block per molecule, under a link block if there are several."""

import numpy as np

from specml.spectra import Spectrum
from specml.spectra.kinds import ABSORPTION, EMISSION, IR, RAMAN

_DATA_TYPES = {ABSORPTION: "UV/VIS", EMISSION: "FLUORESCENCE", IR: "INFRARED", RAMAN: "RAMAN"}
_X_UNITS = {"nm": "NANOMETERS", "µm": "MICROMETERS", "cm-1": "1/CM"}
_Y_UNITS = {"epsilon": "MOLAR ABSORPTIVITY, L/(MOL*CM)", None: "ARBITRARY UNITS"}


def link_header(blocks: int) -> str:
    return _records({"TITLE": "specml", "JCAMP-DX": "4.24", "DATA TYPE": "LINK", "BLOCKS": blocks})


def block(title: str, spectrum: Spectrum, notes: dict[str, str]) -> str:
    """One spectrum. If it is blank, the block has only its notes, so that the row is not lost."""
    labels: dict[str, object] = {"TITLE": title, "JCAMP-DX": "4.24"}
    labels["DATA TYPE"] = f"{_DATA_TYPES[spectrum.kind]} SPECTRUM"
    labels |= {"ORIGIN": "specml", "OWNER": "not stated"}
    labels |= {f"${name}": note for name, note in notes.items() if note}
    if not (known := ~np.isnan(spectrum.values)).any():
        return _records(labels | {"NPOINTS": 0, "END": ""})
    x, y = spectrum.grid.points[known], spectrum.values[known]
    labels |= {
        "XUNITS": _X_UNITS.get(spectrum.grid.unit, spectrum.grid.unit.upper()),
        "YUNITS": _Y_UNITS.get(spectrum.quantity, str(spectrum.quantity).upper()),
        "XFACTOR": 1,
        "YFACTOR": 1,
        "FIRSTX": _plain(x[0]),
        "LASTX": _plain(x[-1]),
        "NPOINTS": len(x),
        "FIRSTY": _plain(y[0]),
    }
    even = np.allclose(np.diff(x), x[1] - x[0])
    labels |= {"XYDATA": "(X++(Y..Y))"} if even else {"XYPOINTS": "(XY..XY)"}
    gap = " " if even else ", "
    data = "".join(f"{_plain(a)}{gap}{_plain(b)}\n" for a, b in zip(x, y, strict=True))
    return _records(labels) + data + "##END=\n"


def _plain(value: float) -> str:
    """No exponent, as E is also a digit in JCAMP's compressed forms."""
    return np.format_float_positional(value, 7, fractional=False, trim="-")


def _records(labels: dict[str, object]) -> str:
    return "".join(f"##{label}={_one_line(value)}\n" for label, value in labels.items())


def _one_line(value: object) -> str:
    """Users' text must not start a record or a comment of its own."""
    return " ".join(str(value).split()).replace("$$", "$ $").replace("##", "# #")
