"""Screened linear response, and the spectrum that follows from it. Atomic units."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.electronic.basis import PROBES
from specml.nn.electronic.orbitals import Orbitals
from specml.nn.layers import add_constants
from specml.spectra import LineShape
from specml.spectra.sticks import COLUMNS, FWHM_PER_SIGMA, ROWS

HIGHEST = 0.5  # the reference spectra count the states up to here
RIDGE = 0.003  # where the softening of each probe starts
EDGES = (10.0, 0.4, 0.28)  # hartree: each gives three modes, driven by the transitions below it
CHANNELS = 3 + 3 * len(EDGES)  # the dipole, and the modes
NARROWEST = 0.004  # the narrowest line that is resolved in full
THRESHOLDS = (0.004, 0.012, 0.04)  # oscillator strengths about that of the optical gap
BLURS = (0.0, 0.004, 0.012)  # extra Gaussian σ: a line whose place is unsure is best drawn wider


def stiffness(positions: Tensor) -> Tensor:
    """∫ ∇g · ∇g′ / 4π between the probes, whose inverse is the Coulomb kernel among them."""
    exponents = positions.new_tensor(PROBES).repeat(len(positions))
    centres = positions.repeat_interleave(len(PROBES), 0)
    total = exponents[:, None] + exponents
    mu = exponents[:, None] * exponents / total
    x = mu * (centres[:, None] - centres).square().sum(2)
    return mu * (3 - 2 * x) * (torch.pi / total) ** 1.5 * torch.exp(-x) / (2 * torch.pi)


def couplings(orbitals: Orbitals, positions: Tensor, softening: Tensor) -> Tensor:
    """Each transition's dipole and its coupling to the collective modes, [channels, transitions].

    The modes are the potentials that a uniform field induces. Transitions interact only through
    them, which keeps nearly all of the screening. `softening` [atoms, 1 + probes] weakens the
    Coulomb kernel overall and probe by probe, as exchange and correlation do.
    """
    _, gaps, dipoles, probes = orbitals
    matrix = stiffness(positions.double()) * (0.2 * softening[:, 0].mean()).exp()
    matrix = matrix + torch.diag(RIDGE * matrix.diagonal() * softening[:, 1:].flatten().exp())
    with torch.no_grad():
        weights = 4 / gaps[:, None] / (1 + (gaps[:, None] / gaps.new_tensor(EDGES)) ** 6)
        driven = probes.T @ (weights[:, :, None] * dipoles[:, None]).flatten(1)
        modes = torch.linalg.solve(matrix + probes.T * (4 / gaps) @ probes, driven.double())
    # Normalise the modes to unit energy. Symmetry may leave some of them empty.
    energies = modes.T @ matrix @ modes
    energies = energies + torch.diag(1e-5 * energies.trace().expand(len(energies)) + 1e-9)
    modes = torch.linalg.solve_triangular(torch.linalg.cholesky(energies), modes.T, upper=False)
    return torch.cat([dipoles.T, modes.float() @ probes.T])


class Absorption(nn.Module):
    """From independent transitions to spectra [molecules, blurs, 6, points], per hartree.

    The Dyson equation gives the polarisability α(z) at complex frequencies. It is a sum of poles
    f / (E² − z²), so one fixed linear map turns every pole into its line, whatever the line shape.
    """

    nodes: Tensor
    poles: Tensor
    lines: Tensor
    z: Tensor
    rows: Tensor
    columns: Tensor
    square: Tensor

    def __init__(self, points: np.ndarray, line: LineShape) -> None:
        super().__init__()
        line = line.to("hartree")
        width = max(line.fwhm, NARROWEST)
        z = np.arange(0, HIGHEST + 2 * width, width / 2.1) + 0.65j * width
        nodes = np.append(np.arange(0, 0.6, width / 8), np.geomspace(0.61, 4, 30))
        poles = 1 / (nodes[:, None] ** 2 - z**2)
        rows, columns = torch.triu_indices(CHANNELS, CHANNELS)
        square = torch.zeros(CHANNELS, CHANNELS, dtype=torch.long)
        square[rows, columns] = square[columns, rows] = torch.arange(len(rows))
        add_constants(self, rows=rows, columns=columns, square=square.flatten(), nodes=nodes)
        add_constants(
            self, z=z.view(float).reshape(-1, 2), poles=poles.view(float)
        )  # real, imaginary
        add_constants(self, lines=_pole_to_line(z * poles, nodes, points, line))

    def binned(self, gaps: Tensor, vectors: Tensor) -> Tensor:
        """The upper triangle of Σ 4 Δ v vᵀ, with each transition shared between two nodes."""
        gaps = gaps.clamp(max=self.nodes[-1] * 0.999)
        above = torch.bucketize(gaps, self.nodes)
        share = (gaps - self.nodes[above - 1]) / self.nodes.diff()[above - 1]
        weights = (4 * gaps * torch.stack([1 - share, share])).flatten()
        nodes, order = torch.cat([above - 1, above]).sort()
        starts = torch.searchsorted(nodes, torch.arange(len(self.nodes), device=nodes.device))
        outer = vectors.index_select(0, self.rows) * vectors.index_select(0, self.columns)
        return functional.embedding_bag(
            order % len(gaps),
            outer.T.contiguous(),
            starts,
            mode="sum",
            per_sample_weights=weights[order],
        )

    def thresholds(self, binned: Tensor) -> Tensor:
        """The gaps by which the summed oscillator strength passes each of `THRESHOLDS`."""
        strengths = binned[..., self.square[:: CHANNELS + 1][:3]].mean(2).cumsum(1)
        below = 1 / (
            1 + (strengths[..., None] / strengths.new_tensor(THRESHOLDS)).clamp(max=1e3) ** 3
        )
        return self.nodes.diff() @ below[:, :-1]

    def forward(self, binned: Tensor) -> Tensor:
        bare = (binned.mT @ self.poles).index_select(1, self.square).unflatten(2, (-1, 2))
        bare = torch.view_as_complex(bare).mT.unflatten(2, (CHANNELS, CHANNELS))
        dielectric = bare[..., 3:, 3:] + torch.eye(CHANNELS - 3, device=bare.device)
        alpha = bare[..., :3, :3] - bare[..., :3, 3:] @ torch.linalg.solve(
            dielectric, bare[..., 3:, :3]
        )
        alpha = alpha[..., ROWS, COLUMNS].mT * torch.view_as_complex(self.z)
        spectra = torch.cat([alpha.real, alpha.imag], 2) @ self.lines
        return spectra.unflatten(2, (len(BLURS), -1)).transpose(1, 2)


def _pole_to_line(
    poles: np.ndarray, nodes: np.ndarray, points: np.ndarray, line: LineShape
) -> np.ndarray:
    """The least-squares map from a pole at any node to its line, or to nothing above `HIGHEST`."""
    counted = 1 / (1 + np.exp(np.minimum((nodes - HIGHEST) / 0.004, 50)))
    widths = np.hypot(line.gaussian_fwhm, FWHM_PER_SIGMA * np.array(BLURS))
    shapes = [replace(line, gaussian_fwhm=width) for width in widths]
    wanted = np.hstack([counted[:, None] * shape(nodes[:, None] - points) for shape in shapes])
    # No state lies near zero, and the many high ones must cancel well.
    weights = (np.clip(nodes / 0.04, 0, 1) * np.where(nodes > 0.55, 5, 1))[:, None]
    return np.linalg.pinv(weights * np.hstack([poles.real, poles.imag]), 1e-5) @ (weights * wanted)
