"""What each kind of datum says about a spectrum. Every loss has one value for each row."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from specml.nn.chromophores import bands
from specml.spectra import Sticks
from specml.spectra.units import EV_PER_HARTREE

FLOOR = 100  # L/(mol cm): differences in ε well below it hardly count
ENERGIES = np.linspace(1.5, 7.2, 58, dtype=np.float32)  # eV, at which computed states are compared
NO_STATES = np.full((3, len(ENERGIES)), np.nan, np.float32)


def spectrum(predicted: Tensor, measured: Tensor, has_scale: Tensor) -> Tensor:
    """Distances between the shapes, and the log error. A row without a scale needs none."""
    known = measured.isfinite()
    own, true = (predicted + 1e-9) * known, measured.nan_to_num()
    total, points = true.sum(1, keepdim=True), known.sum(1, keepdim=True)
    own_shape, true_shape = own / own.sum(1, keepdim=True), true / total
    pearson = functional.cosine_similarity(
        (own_shape - 1 / points) * known, (true_shape - 1 / points) * known, eps=1e-12
    )
    difference = own_shape - true_shape
    earth_mover = 6 * difference.cumsum(1).abs().mean(1)
    highest, has_scale = true.amax(1, keepdim=True), has_scale[:, None]
    floor = torch.where(has_scale, (highest / 30).clamp(1, FLOOR), highest / 40)
    own = torch.where(has_scale, own, own_shape * total)
    log_error = ((own + floor) / (true + floor)).log10().abs().sum(1) / points[:, 0]
    return (difference.abs().sum(1) + 1 - pearson + earth_mover) / 2 + 1.5 * log_error


def emission(curves: Tensor, measured: Tensor, log_wavelengths: Tensor) -> Tensor:
    """The curves are moved onto the measured maxima, to learn their shapes alone."""
    peaks = log_wavelengths[measured.nan_to_num().argmax(1)]
    shift = bands.axis(curves)[curves.argmax(1)] - peaks
    true = measured / measured.nan_to_num().amax(1, keepdim=True)
    error = (bands.read(curves, log_wavelengths + shift[:, None]) - true.nan_to_num()).abs()
    return (error * true.isfinite()).sum(1) / true.nansum(1)


def band_choice(probabilities: Tensor, log_wavelengths: Tensor) -> Tensor:
    """A measured λmax may belong to any band. Long tails draw in a distant one."""
    distances = (bands.axis(probabilities) - log_wavelengths[:, None]).abs()
    return -0.03 * ((probabilities / (1 + distances / 0.12) ** 4).sum(1) + 1e-9).log()


def not_the_maximum(curves: Tensor, peaks: Tensor) -> Tensor:
    """Nothing beside a reported maximum, or to its red, is higher."""
    beyond = bands.axis(curves) > peaks[:, None] - 0.06
    height = bands.read(curves, peaks[:, None])[:, 0]
    return (((curves * beyond).amax(1) + 30) / (height + 30)).log().clamp(min=0)


def width(curves: Tensor, peaks: Tensor, fwhm: Tensor) -> Tensor:
    """The area around a peak, over its height, is about its full width, given in cm⁻¹."""
    relative = fwhm * peaks.exp() / 1e7
    near = (bands.axis(curves) - peaks[:, None]).abs() < 0.8 * relative[:, None]
    shape = (curves / (bands.read(curves, peaks[:, None]) + 1e-6)).clamp(max=1)
    return ((shape * near).sum(1) * bands.STEP / relative).clamp(min=1e-3).log().abs()


def _line(energies: Tensor) -> Tensor:
    """ε at ENERGIES of a unit line at each energy, and the step by which it counts as a state."""
    offsets = energies.new_tensor(ENERGIES) - energies[:, None]
    gaussian = (-0.5 * (offsets / 0.2).square().clamp(max=50)).exp() / (0.2 * (2 * np.pi) ** 0.5)
    return torch.stack([bands.EPSILON_EV * gaussian, (offsets / 0.15).clamp(min=-25).sigmoid()])


def state_profile(states: Sticks) -> np.ndarray:
    """At ENERGIES: ε, the number of states below, and the distance below the last known state."""
    energies = torch.tensor(states.positions * EV_PER_HARTREE, dtype=torch.float32)
    epsilon, steps = _line(energies).numpy()
    limit = (states.complete_to or states.positions.max()) * EV_PER_HARTREE
    return np.array([states.strengths @ epsilon, steps.sum(0), limit - ENERGIES], np.float32)


def states(strengths: Tensor, counts: Tensor, profile: Tensor) -> Tensor:
    """Against computed states, up to the highest. Counting them places the dark ones too."""
    line, step = _line(bands.EV_NM / bands.axis(strengths).exp())
    own, (true, true_counts, margin) = strengths @ line, profile.unbind(1)
    known, nearly = ((margin - 0.15) / 0.08).sigmoid(), ((margin + 0.3) / 0.08).sigmoid()

    def log_ratio(a: Tensor, b: Tensor) -> Tensor:
        return ((a + 2 * FLOOR) / (b + 2 * FLOOR)).log10()

    ratio = log_ratio(own, true)
    error = functional.smooth_l1_loss(ratio, torch.zeros_like(ratio), reduction="none", beta=0.1)
    error = error + 0.5 * log_ratio(0.2 * own.cumsum(1), 0.2 * true.cumsum(1)).abs()
    error = error + 0.4 * ((counts @ step + 0.5) / (true_counts + 0.5)).log().abs()
    # Around the last state, unknown ones may add to the absorption, so only too little is wrong.
    return (error * known + (-ratio).clamp(min=0) * (nearly - known)).sum(1) / 30
