"""An instrument's x and y as a sample, with a note of whatever was inferred, masked or clipped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specml.data.sample import MEASURED, MEASURED_FILE, Sample
from specml.errors import InputError
from specml.files import uncompressed
from specml.io.measured import headings
from specml.io.options import ReadOptions
from specml.spectra import Grid, Spectrum
from specml.spectra.kinds import EMISSION, IR, RAMAN
from specml.spectra.spectrum import DENSITIES, RAMAN_ACTIVITY, parse_quantity

SATURATED = 3.0  # absorbance: less than a thousandth of the light arrives
HIGHEST = 10.0  # absorbance that any instrument reports
NEAR_INFRARED = 13_000  # cm⁻¹, up to which infrared instruments scan
ARBITRARY = "Read in arbitrary units, as a shape"
# ε for an absorbance of 1 per µmol/mol and metre, in an ideal gas at NIST's 296 K and 1 atm.
_PER_PPM_METRE = 8.314462618 * 296 / 101325 * 1e7
_OTHER_METHODS = {"other": r"nmr|\bmass\b|interferogram|chromatogra|dichroism|\bepr\b|x-ray"}


@dataclass(frozen=True)
class Curve:
    """A spectrum as its file has it. Of several headings, the first with a meaning counts."""

    x: np.ndarray
    y: np.ndarray
    x_headings: Sequence[str]
    y_headings: Sequence[str]
    title: str = ""
    data_type: str = ""  # such as RAMAN SPECTRUM
    smiles: str = ""


def samples(curves: Sequence[Curve], path: Path, options: ReadOptions) -> list[Sample]:
    """A file's only spectrum takes the file's name, and each of several its own title."""
    if not curves:
        raise InputError(f"{path} holds no spectrum")
    found, stem = [], uncompressed(path).stem
    for number, curve in enumerate(curves, 1):
        title = " ".join(curve.title.split())
        columns = {MEASURED_FILE: path.name, "title": title}
        sample = Sample(stem, str(path), smiles=curve.smiles, level=MEASURED, columns=columns)
        if len(curves) > 1:
            place = f"{path}, spectrum {number}"
            sample = replace(sample, id=title or f"{stem} {number}", place=place)
        notes: list[str] = []
        try:
            spectrum = _spectrum(curve, stem, options, notes)
            found.append(replace(sample, spectra=(spectrum,), notes=tuple(notes)))
        except InputError as error:
            found.append(Sample(sample.id, sample.place).rejected(error))
    return found


def _spectrum(curve: Curve, stem: str, options: ReadOptions, notes: list[str]) -> Spectrum:
    if headings.named(_OTHER_METHODS, [curve.data_type]):
        raise InputError(f"its data type is {curve.data_type}, which specml does not read")
    x, first = np.unique(curve.x, return_index=True)
    y = np.where(np.isfinite(curve.y), curve.y, np.nan).astype(float)[first]
    if x[0] < 0:
        notes.append(f"Left out positions below zero ({(x < 0).sum()} points)")
        x, y = x[x >= 0], y[x >= 0]
    if np.isnan(y).all():
        raise InputError("the spectrum is blank")
    scale = _stated_scale(curve, options)
    kind = options.kind or _stated_kind(curve, scale, stem, notes)
    unit = options.unit or headings.unit(curve.x_headings) or _unit_by_range(x, curve, kind, notes)
    if kind == RAMAN and unit in ("nm", "µm"):
        raise InputError(f"its axis is in {unit}, but a Raman spectrum needs shifts in cm-1")
    if kind in (EMISSION, RAMAN):
        quantity = scale if scale in (*DENSITIES, "per_bin") else "intensity"
    elif scale == "intensity" and not kind:
        raise InputError("an intensity may be absorption, emission or Raman: say which with --kind")
    else:
        quantity, y = _absorption(y, scale, curve, unit, notes)
    if not np.nansum(y.clip(min=0)) > 0:
        raise InputError("the spectrum is saturated or nowhere above zero")
    if below := (y < 0).sum():
        notes.append(f"Clipped values below zero ({below} points, down to {np.nanmin(y):.2g})")
    if not kind and unit == "cm-1" and x[-1] < NEAR_INFRARED:
        kind = RAMAN if quantity == RAMAN_ACTIVITY else IR
    return Spectrum(Grid(x, unit), y.clip(min=0), quantity, kind or "")


def _stated_scale(curve: Curve, options: ReadOptions) -> str | None:
    """One of `headings.SCALES`. The option wins, but a heading may add its unit, such as mAU."""
    own = headings.named(headings.SCALES, curve.y_headings)
    if own == "absorbance" and headings.is_arbitrary(curve.y_headings):
        own = "arbitrary"
    if not options.quantity:
        return own
    given = headings.named(headings.SCALES, [options.quantity]) or parse_quantity(options.quantity)
    return own if given == "absorbance" and own in ("mAU", "arbitrary") else given


def _stated_kind(curve: Curve, scale: str | None, stem: str, notes: list[str]) -> str | None:
    if scale in (None, "intensity") and "excit" not in " ".join(curve.x_headings).lower():
        if kind := headings.named(headings.EMITTED, [*curve.x_headings, *curve.y_headings]):
            return kind
        if not curve.data_type and (kind := headings.named(headings.EMITTED, [stem])):
            notes.append(f"Read as {kind}, by the file's name")
            return kind
    return headings.named(headings.DATA_TYPES, [curve.data_type])


def _unit_by_range(x: np.ndarray, curve: Curve, kind: str | None, notes: list[str]) -> str:
    wavelength = any(map(headings.is_axis, curve.x_headings))
    if kind == RAMAN or (x[0] < 1500 and 3400 < x[-1] <= 8000 and not wavelength):
        unit = "cm-1"
    elif x[0] >= 150 and x[-1] <= (3400 if wavelength else 1200) and kind != IR:
        unit = "nm"
    else:
        raise InputError(f"its axis, {x[0]:g} to {x[-1]:g}, names no unit: give --unit")
    notes.append(f"Took the axis to be in {unit}, by its range")
    return unit


def _absorption(
    y: np.ndarray, scale: str | None, curve: Curve, unit: str, notes: list[str]
) -> tuple[str, np.ndarray]:
    """The quantity and its values. Only true absorbance can be saturated."""
    if scale in ("reflectance", "interferogram", "single beam"):
        raise InputError(f"it holds {scale} values, which do not convert to absorbance")
    if scale == "log_epsilon":
        return "epsilon", 10**y
    if scale == "per ppm and metre":
        notes.append("Converted an absorption coefficient to ε, for a gas at 296 K and 1 atm")
        return "epsilon", y * _PER_PPM_METRE
    if scale == "epsilon":
        factor = headings.epsilon_factor(" ".join(curve.y_headings[:1]))
        if factor != 1:
            notes.append(f"Multiplied ε by {factor:g}, as its heading says")
        return "epsilon", y * factor
    if scale in (*DENSITIES, "per_bin", "cross_section"):
        return scale, y
    known = y[~np.isnan(y)]
    smooth = _running_median(known, 7) if len(known) > 50 else known  # without spikes
    top = smooth.max()
    if scale is None:
        if _may_be_transmittance(smooth[::-1] if unit in ("eV", "hartree") else smooth):
            raise InputError(
                "its values may be absorbance or transmittance: say which with --quantity"
            )
        notes.append("Took the values to be absorbance, as its bands rise from a low baseline")
        scale = "arbitrary" if headings.is_arbitrary(curve.y_headings) else "absorbance"
    if scale == "percent" and top < 1.5:
        raise InputError(
            "its %T stays below 1.5: if it is a fraction, give --quantity transmittance"
        )
    if scale in ("percent", "transmittance"):
        percent = scale == "percent" or top > 2
        notes.append(f"Converted transmittance{' in percent' if percent else ''} to absorbance")
        y = -np.log10((y / 100 if percent else y).clip(min=10 ** -(SATURATED + 1)))
    elif scale == "mAU":
        notes.append("Converted mAU to absorbance")
        y = y / 1000
    elif scale != "absorbance" or top > HIGHEST:
        notes.append(ARBITRARY)
        return "absorbance", y
    highest = (y == np.nanmax(y)) & (y > 1)
    flat = np.convolve(highest, np.ones(3), "same").max() == 3
    if (saturated := (y >= SATURATED) | (highest & flat)).any():
        notes.append(f"Masked saturated absorbance ({saturated.sum()} points)")
    return "absorbance", np.where(saturated, np.nan, y)


def _running_median(y: np.ndarray, width: int) -> np.ndarray:
    from scipy.ndimage import median_filter

    return median_filter(y, width, mode="reflect")


def _may_be_transmittance(y: np.ndarray) -> bool:
    """Bands rise from a low baseline in absorbance, and dip from a high one in transmittance.

    Samples are clear at long wavelengths and at high wavenumbers, which is where `y` must end.
    """
    height, top = (y - y.min()) / (np.ptp(y) or 1), y.max()
    high_baseline = max(np.median(height), height[-1]) > 0.5 or y.min() > 0.5 * top
    # On a sloping baseline, only the narrow bands show which way they point.
    narrow = height - _running_median(height, len(y) // 16 * 2 + 1) if len(y) > 500 else height
    dips = (narrow**3).sum() < 0
    return bool(70 < top < 110 or ((high_baseline or dips) and not 1.3 < top <= HIGHEST))
