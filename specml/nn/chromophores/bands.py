"""Bands with vibronic structure, drawn on an axis that is even in the logarithm of wavelength.

There a band of one relative width has one shape everywhere, so lines are binned by position and
width, and then broadened all at once. The cost does not grow with the output's grid.
"""

import math

import torch
from torch import Tensor, nn

from specml.nn.layers import add_constants

EV_NM = 1239.842
POINTS, START = 512, math.log(150.0)  # to 1,500 nm
STEP = math.log(10) / POINTS
MARGIN = 20  # points at each end that hold no line, as the convolution wraps round
WIDTHS, NARROWEST, RATIO = 6, 0.005, 1.75  # the classes of σ over the band's energy
QUANTA = 6
EPSILON_EV = 28_700  # ∫ ε dE for an oscillator strength of 1, in eV L/(mol cm)


def axis(like: Tensor) -> Tensor:
    """ln(λ / nm) at each point."""
    return START + STEP * torch.arange(POINTS, device=like.device)


def log_wavelength(energies: Tensor) -> Tensor:
    return math.log(EV_NM) - energies.log()


def _corners(places: Tensor) -> tuple[Tensor, Tensor]:
    """The point below each place, and the share of the point above."""
    below = places.detach().nan_to_num().long()
    return below, places - below


def binned(energies: Tensor, weights: Tensor, rows: Tensor, count: int) -> Tensor:
    """[count, POINTS]: each line's weight, shared between the two nearest points of its row."""
    places = (log_wavelength(energies) - START) / STEP
    below, share = _corners(places.clamp(MARGIN, POINTS - MARGIN))
    indices, upper = rows * POINTS + below, weights * share
    bins = weights.new_zeros(count * POINTS).index_add(0, indices, weights - upper)
    return bins.index_add(0, indices + 1, upper).view(count, POINTS)


def read(curves: Tensor, log_wavelengths: Tensor) -> Tensor:
    """The curves [rows, POINTS] at [points] or [rows, points]. They are zero beyond the axis."""
    places = ((log_wavelengths - START) / STEP).expand(len(curves), -1)
    below, share = _corners(places.clamp(0, POINTS - 1.001))
    values = torch.lerp(curves.gather(1, below), curves.gather(1, below + 1), share)
    return values * ((places >= 0) & (places < POINTS))


class Bands(nn.Module):
    """Each line is a Gaussian on a weak, broader one, whose share is learned."""

    kernels: Tensor
    quanta: Tensor
    trials: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.pedestal = nn.Parameter(torch.tensor(-3.0))
        widths = NARROWEST * RATIO ** torch.arange(WIDTHS) * torch.tensor([[1], [2.2]]) / STEP
        phases = 2 * math.pi * widths[..., None] * torch.fft.rfftfreq(POINTS)
        kernels = torch.exp(-0.5 * phases.square().clamp(max=60))
        trials = torch.arange(0, 2.6, 0.25)
        add_constants(self, kernels=kernels, quanta=torch.arange(float(QUANTA)), trials=trials)

    def progression(self, huang_rhys: Tensor, widths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Franck–Condon factors [bands, QUANTA], each line's distance from the band's maximum, and
        that maximum's height. Distances and `widths` are in vibrational quanta.
        """
        factors = (self.quanta * huang_rhys.log()[:, None] - (self.quanta + 1).lgamma()).softmax(1)
        exponents = (self.trials[:, None] - self.quanta) ** 2 * (-0.5 / widths**2)[:, None, None]
        heights = (exponents.clamp(min=-20).exp() * factors[:, None]).sum(-1)
        highest = (25 * (heights + 1e-6).log()).softmax(1)
        return factors, self.quanta - (highest @ self.trials)[:, None], (highest * heights).sum(1)

    def forward(
        self, energies: Tensor, areas: Tensor, widths: Tensor, rows: Tensor, count: int
    ) -> Tensor:
        """[count, POINTS] from lines with these areas over ln λ, and widths over their energy."""
        classes = (widths / NARROWEST).log() / math.log(RATIO)
        below, share = _corners(classes.clamp(0, WIDTHS - 1.001))
        rows, upper = rows * WIDTHS + below, areas * share
        bins = binned(
            energies.clamp(min=0.5).repeat(2),
            torch.cat([areas - upper, upper]),
            torch.cat([rows, rows + 1]),
            count * WIDTHS,
        )
        kernels = torch.lerp(self.kernels[0], self.kernels[1], self.pedestal.sigmoid())
        waves = torch.fft.rfft(bins.view(count, WIDTHS, POINTS)) * kernels
        return torch.fft.irfft(waves.sum(1), POINTS).clamp(min=0) / STEP
