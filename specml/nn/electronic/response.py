"""Screened linear response, and the spectrum that follows from it. Atomic units."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.electronic.orbitals import Orbitals
from specml.spectra import LineShape
from specml.spectra.sticks import COLUMNS, ROWS

HIGHEST = 0.5  # the reference spectra count the states up to here
SMEARING = 1.8  # bohr: softens the Coulomb interaction between atoms
EDGES = (10.0, 0.4, 0.28)  # hartree: each gives three modes, driven by the transitions below it
CHANNELS = 3 + 3 * len(EDGES)  # the dipole, and the modes
BLURS = (0.0, 0.004, 0.012)  # extra Gaussian σ: a line whose place is unsure is best drawn wider


def coulomb(positions: Tensor) -> Tensor:
    """Between a charge and a dipole on each atom, [atoms × 4, atoms × 4]."""
    apart = positions[:, None] - positions
    inverse = (apart.square().sum(2, keepdim=True) + SMEARING**2).rsqrt()
    field = apart * inverse**3
    eye = torch.eye(3, device=positions.device)
    dipolar = (eye * inverse[..., None] ** 3) - 3 * field[..., None] * (apart * inverse**2)[:, :, None]
    rows = [torch.cat([inverse, field], 2)[:, :, None], torch.cat([-field[..., None], dipolar], 3)]
    return torch.cat(rows, 2).transpose(1, 2).reshape(4 * len(positions), -1)


def couplings(orbitals: Orbitals, positions: Tensor, scales: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Reduce the interaction between transitions to the few collective modes that light drives.

    The modes are the charges and dipoles that a uniform field induces on the atoms. `scales`
    [atoms, 3] weigh each atom's s and p charge and its s–p dipole. Returns the gaps [pairs], each
    pair's dipole and its coupling to the modes [pairs, 3 + modes], and their energies [modes, modes].
    """
    occupied = len(orbitals.dipoles)
    gaps = (orbitals.energies[occupied : orbitals.on_atoms.shape[2]] - orbitals.energies[:occupied, None]).flatten().clamp(min=0.01)
    dipoles = orbitals.dipoles.flatten(0, 1)
    filled, empty = orbitals.on_atoms[..., :occupied], orbitals.on_atoms[..., occupied:]
    operators = torch.einsum("at,tcmn->acmn", scales, _OPERATORS.to(scales))
    moments = ((operators.flatten(1, 2) @ filled).view(-1, 4, 4, occupied).mT @ empty[:, None]).flatten(2).flatten(0, 1)
    kernel = coulomb(positions)
    with torch.no_grad():
        # Weighted by 1/gap this is the static response. Steeper weights favour low transitions.
        weights = 4 / gaps * torch.stack([(1 + (gaps / e) ** 6).reciprocal() for e in EDGES])
        driven = moments @ (weights.T[:, :, None] * dipoles[:, None]).flatten(1)
        dielectric = (moments * (4 / gaps)) @ moments.T @ kernel
        dielectric.diagonal().add_(1)
        modes = torch.linalg.solve(dielectric, driven)
        potentials = kernel @ modes
        energies = (modes.T @ potentials).double()
        # Orthonormalise, so that the modes interact with unit strength.
        energies.diagonal().add_(1e-5 * energies.trace() + 1e-12)
        potentials = torch.linalg.solve_triangular(torch.linalg.cholesky(energies).T.float(), potentials, upper=True, left=False)
    return gaps, torch.cat([dipoles.T, potentials.T @ moments])


_OPERATORS = torch.zeros(3, 4, 4, 4)
_OPERATORS[0, 0, 0, 0] = 1
for _axis in (1, 2, 3):
    _OPERATORS[1, 0, _axis, _axis] = _OPERATORS[2, _axis, 0, _axis] = _OPERATORS[2, _axis, _axis, 0] = 1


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
        width = max(line.fwhm, 0.004)
        z = np.arange(0, HIGHEST + 2 * width, width / 2.1) + 0.65j * width
        nodes = np.append(np.arange(0, 0.6, width / 8), np.geomspace(0.61, 4, 30))
        counted = 1 / (1 + np.exp(np.minimum((nodes - HIGHEST) / 0.004, 50)))
        poles = 1 / (nodes[:, None] ** 2 - z**2)
        design = np.hstack([(z * poles).real, (z * poles).imag])
        shapes = [
            LineShape(line.lorentzian_fwhm, np.hypot(line.gaussian_fwhm, 2.355 * blur), "hartree")
            for blur in BLURS
        ]
        wanted = np.hstack([counted[:, None] * shape(nodes[:, None] - points) for shape in shapes])
        weights = (np.clip(nodes / 0.04, 0, 1) * np.where(nodes > 0.55, 5, 1))[:, None]
        lines = np.linalg.pinv(weights * design, 1e-5) @ (weights * wanted)
        rows, columns = torch.triu_indices(CHANNELS, CHANNELS)
        square = torch.zeros(CHANNELS, CHANNELS, dtype=torch.long)
        square[rows, columns] = square[columns, rows] = torch.arange(len(rows))
        for name, index in {"rows": rows, "columns": columns, "square": square.flatten()}.items():
            self.register_buffer(name, index, persistent=False)
        self.register_buffer("nodes", torch.tensor(nodes).float(), persistent=False)
        self.register_buffer("z", torch.view_as_real(torch.tensor(z).cfloat()), persistent=False)
        self.register_buffer("poles", torch.view_as_real(torch.tensor(poles).cfloat()).flatten(1), persistent=False)
        self.register_buffer("lines", torch.tensor(lines).float(), persistent=False)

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
            order % len(gaps), outer.T.contiguous(), starts, mode="sum", per_sample_weights=weights[order]
        )

    def forward(self, binned: Tensor) -> Tensor:
        bare = (binned.mT @ self.poles).index_select(1, self.square).unflatten(2, (-1, 2))
        bare = torch.view_as_complex(bare).mT.unflatten(2, (CHANNELS, CHANNELS))
        dielectric = bare[..., 3:, 3:] + torch.eye(CHANNELS - 3, device=bare.device)
        alpha = bare[..., :3, :3] - bare[..., :3, 3:] @ torch.linalg.solve(dielectric, bare[..., 3:, :3])
        alpha = alpha[..., ROWS, COLUMNS].mT * torch.view_as_complex(self.z)
        spectra = torch.cat([alpha.real, alpha.imag], 2) @ self.lines
        return spectra.unflatten(2, (len(BLURS), -1)).transpose(1, 2)
