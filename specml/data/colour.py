"""The approximate colour of a solution with one absorption band."""

import numpy as np

# The complement of what is absorbed, for a band's maximum up to each wavelength in nm.
# A band at 350 nm or more already reaches into the violet.
_COLOURS = {
    350: "colourless",
    390: "pale yellow",
    440: "yellow",
    480: "orange",
    515: "red",
    550: "pink to purple",
    585: "violet",
    640: "blue",
    690: "blue-green",
    800: "green",
    np.inf: "faint (near infrared)",
}
UNSURE = 0.2  # a relative deviation at which the interval spans the visible
WEAK = 2.0  # log ε under which a usual solution shows no colour


def colours(
    wavelengths: np.ndarray, stds: np.ndarray, log_epsilon: np.ndarray | None = None
) -> np.ndarray:
    names = np.array([*_COLOURS.values(), ""], object)[np.searchsorted(list(_COLOURS), wavelengths)]
    names = np.where(stds > UNSURE * wavelengths, "uncertain", names)
    return names if log_epsilon is None else np.where(log_epsilon < WEAK, "colourless", names)
