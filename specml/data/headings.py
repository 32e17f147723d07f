"""What a column's heading says about its numbers."""

import re

from specml.data.sample import DERIVED_SCALARS, plain
from specml.spectra.kinds import ABSORPTION, EMISSION
from specml.spectra.units import WAVELENGTHS, find_unit
from specml.targets import LOG_EPSILON, SCALAR

_WAVELENGTH = r"(lambda|λ|\bl).?(max|abs|em|ex|fl)|lambda|λ|wavelength"
_EMISSION = r"(?<![a-z])(em|emi|emis|fl|pl)(?![a-z])|emission|fluor|phosphor|luminesc|[λl]em\b"
_NO_MAXIMUM = r"shift|width|fwhm|error|std|diff|delta|Δ"
_LOG_EPSILON = r"(log|lg)\w*?[\W_]*(ε|eps|e\b)"
# The units of the columns that specml itself writes, and the sizes that such values have.
_OWN = dict.fromkeys(DERIVED_SCALARS, ("eV", 1, 20)) | dict.fromkeys(
    ("homo", "lumo"), ("hartree", 0, 2)
)


def read_heading(heading: str, size: float | None = None) -> tuple[str, str]:
    """The kind and the unit. A unit that the name only implies is dropped if the values' typical
    `size` rules it out.
    """
    name = heading.strip().lower()
    words = re.split(r"[\s_/(\[,]+", name.strip(")] "))
    unit = find_unit(words[-1]) if len(words) > 1 or name == "nm" else None
    if role := re.fullmatch(r"(donor|acceptor)_\d", name):
        return role[1], "mHartree"
    if re.search(_LOG_EPSILON, name):
        return ABSORPTION, LOG_EPSILON
    if re.search(_NO_MAXIMUM, name) or words[-1] in ("au", "a.u."):  # which may be arbitrary units
        return SCALAR, "" if unit == "hartree" else unit or ""
    is_band = unit in WAVELENGTHS or re.search(_WAVELENGTH, name)
    implied, low, high = _OWN.get(plain(name), ("nm" if is_band else "", 20, float("inf")))
    unit = unit or (implied if size is None or low <= size <= high else "")
    if not is_band:
        return SCALAR, unit
    return EMISSION if re.search(_EMISSION, name) else ABSORPTION, unit
