"""What a chemist reads from ε in solution: its bands, its end, its colour, and photosafety."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from specml.spectra import Spectrum
from specml.spectra.kinds import ABSORPTION
from specml.spectra.spectrum import Z90

FAINTEST = 10.0  # the ε below which a usual cuvette shows nothing
ICH_WINDOW, ICH_LIMIT = (290, 700), 1000  # nm and ε, from the guideline ICH S10
HIGHEST, PROBABILITY = "max_epsilon_290_700", "probability_over_1000"  # their columns
END = "absorption_end"
FLOOR = 100  # errors in ε are about proportional to ε plus this
# The CIE 1931 observer as Gaussians: each of X, Y and Z has lobes of a height, a centre in nm, and
# a width to either side. Wyman, Sloan and Shirley, "Simple analytic approximations to the CIE XYZ
# color matching functions".
_LOBES = (
    ((1.056, 599.8, 37.9, 31.0), (0.362, 442.0, 16.0, 26.7), (-0.065, 501.1, 20.4, 26.2)),
    ((0.821, 568.8, 46.9, 40.5), (0.286, 530.9, 16.3, 31.1)),
    ((1.217, 437.0, 11.8, 36.0), (0.681, 459.0, 26.0, 13.8)),
)
_TO_RGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]])
_HUES = {15: "red", 45: "orange", 70: "yellow", 90: "yellow-green", 160: "green"}  # up to each
_HUES |= {185: "blue-green", 250: "blue", 280: "violet", 312: "purple", 345: "pink", 361: "red"}
STRONGEST, DEEPEST = 1e-3, 1.5  # mol/L and absorbance in 1 cm, of the solution that is looked at


class Band(NamedTuple):
    nm: float
    epsilon: float
    is_shoulder: bool


def is_epsilon(spectrum: Spectrum | None) -> bool:
    """Whether it is ε against nm, as an instrument gives it."""
    return bool(
        spectrum
        and (spectrum.kind, spectrum.quantity, spectrum.grid.unit) == (ABSORPTION, "epsilon", "nm")
    )


def bands(spectrum: Spectrum) -> list[Band]:
    """The maxima and shoulders of one spectrum, from short wavelengths up.

    A shoulder is where log ε, against energy, is far flatter than to either side.
    """
    nm, values = spectrum.grid.points, spectrum.values
    maxima = spectrum.peaks().tolist()
    slope = np.gradient(np.log(values + FAINTEST), spectrum.grid.points_in("eV"))
    shoulders: list[int] = []
    for n in replace(spectrum, values=1 / (np.abs(slope) + 1)).peaks(0.35).tolist():
        near = values[max(0, n - 3) : n + 4]
        is_valley = near[0] > values[n] < near[-1]
        if not (is_valley or any(abs(nm[k] / nm[n] - 1) < 0.02 for k in maxima + shoulders)):
            shoulders.append(n)
    floor = max(FAINTEST, 1e-3 * np.nanmax(values))
    return [
        Band(nm[n], values[n], n in shoulders)
        for n in sorted(maxima + shoulders)
        if values[n] > floor
    ]


def end_level(values: np.ndarray) -> np.ndarray:
    """The ε at which absorption counts as ended: a hundredth of the highest, from 10 to 100."""
    return np.clip(np.nan_to_num(values).max(-1) / 100, FAINTEST, FLOOR)


def ends(spectra: Spectrum) -> np.ndarray:
    """The longest wavelength at which each reaches its `end_level`, or NaN if it is transparent."""
    values = np.nan_to_num(spectra.values)
    absorbs = values >= end_level(values)[:, None]
    return np.where(absorbs.any(1), spectra.grid.points[::-1][absorbs[:, ::-1].argmax(1)], np.nan)


def photosafety(spectra: Spectrum, stds: np.ndarray) -> dict[str, np.ndarray]:
    """The highest ε in ICH S10's window, and the probability that it passes the limit.

    That is taken at the wavelength where it is likeliest, from a logistic distribution of log ε
    with the model's own 90% interval.
    """
    nm, (low, high) = spectra.grid.points, ICH_WINDOW
    if not (nm[0] <= low and nm[-1] >= high):
        return {}
    window = (nm >= low) & (nm <= high)
    values, stds = spectra.values[:, window] + FLOOR, stds[:, window]
    half_width = np.log1p(Z90 * stds / values).clip(min=1e-3)
    odds = (np.log(19) * np.log(values / (ICH_LIMIT + FLOOR)) / half_width).max(1)
    return {HIGHEST: values.max(1) - FLOOR, PROBABILITY: (1 + np.tanh(odds / 2)) / 2}


def colours(spectra: Spectrum) -> np.ndarray | None:
    """Of each solution in white light: millimolar in 1 cm, or diluted to an absorbance of 1.5.

    It is None if the spectra do not span the visible.
    """
    nm = np.arange(385, 721, 5.0)
    if not (spectra.grid.points[0] <= nm[0] and spectra.grid.points[-1] >= nm[-1]):
        return None
    values = spectra.at(nm)
    # The eye hardly sees the violet, so a Soret band does not set the dilution.
    highest = values[:, (nm >= 445) & (nm <= 680)].max(1, keepdims=True)
    transmitted = 10 ** -(values * DEEPEST / np.maximum(highest, DEEPEST / STRONGEST))
    observer = _TO_RGB @ [
        sum(h * np.exp(-0.5 * ((nm - c) / np.where(nm < c, a, b)) ** 2) for h, c, a, b in lobes)
        for lobes in _LOBES
    ]
    red, green, blue = rgb = (observer @ transmitted.T / observer.sum(1)[:, None]).clip(0) ** (
        1 / 2.2
    )
    saturation = 1 - rgb.min(0) / rgb.max(0).clip(min=1e-9)
    hue = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)) % 360
    names = np.array([*_HUES.values(), ""], object)[np.searchsorted(list(_HUES), hue)]
    names = np.where((names == "yellow-green") & (saturation < 0.45), "yellow", names)
    names = np.where(saturation < 0.25, "pale " + names, names)
    return np.where(saturation < 0.08, "colourless", np.where(np.isnan(hue), "", names))
