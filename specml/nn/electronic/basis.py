"""Exact integrals over a small Gaussian basis, in atomic units and float64.

Each atom has three s and p shells (hydrogen has only s): an inner one, and the outer and diffuse
ones of 6-31++G. The spacing of the diffuse levels makes most of a spectrum's fine structure.
"""

import math

import torch
from torch import Tensor

SHELLS = 3
# Exponents by atomic number. The inner shell is one Gaussian in place of a contraction.
EXPONENTS = {
    1: (0.90, 0.1613, 0.0360),
    6: (0.80, 0.1687, 0.0438),
    7: (1.10, 0.2120, 0.0639),
    8: (1.45, 0.2700, 0.0845),
    9: (1.90, 0.3582, 0.1076),
    16: (0.38, 0.1172, 0.0405),
    17: (0.47, 0.1427, 0.0483),
}
WELLS = (1.6, 0.45, 0.13, 0.035)  # exponents of the Gaussians that make up each atom's potential
PROBES = (0.13, 0.035)  # and of those that make up the potential that light induces


class Basis:
    """One molecule's functions, ordered by atom, then shell, then s, x, y, z.

    Integrals are worked out as [4, 4, pairs] blocks over pairs of shells a ≤ b.
    """

    def __init__(self, exponents: Tensor, positions: Tensor, heavy: Tensor) -> None:
        """`exponents` [atoms, shells], `positions` [atoms, 3] in bohr, `heavy` [atoms]."""
        self.centres, device = positions.double().T, positions.device
        present = heavy[:, None, None] | (torch.arange(4, device=device) == 0)
        self.atom, self.shell, self.axis = present.expand(-1, SHELLS, 4).nonzero().T
        count, own = exponents.numel(), self.atom * SHELLS + self.shell
        a, b = torch.triu_indices(count, count, device=device)
        pair = (own * count - own * (own + 1) // 2)[:, None] + own
        index = (self.axis[:, None] * 4 + self.axis) * len(a) + pair
        self._index = torch.where(own[:, None] <= own, index, index.T)

        flat = exponents.double().flatten()
        norm = (2 * flat[own] / math.pi) ** 0.75 * torch.where(
            self.axis > 0, 2 * flat[own].sqrt(), 1
        )
        self._norm = norm[:, None] * norm
        # The product of two Gaussians is one of exponent p, at a point P between them.
        self._alpha, self._beta = flat[a], flat[b]
        first, second = self.centres[:, a // SHELLS], self.centres[:, b // SHELLS]
        self._p, self._apart = self._alpha + self._beta, first - second
        self._mu, self._square = self._alpha * self._beta / self._p, self._apart.square().sum(0)
        self._point = first - self._beta / self._p * self._apart
        self._from_a, self._from_b = _lift(self._point - first, 1), _lift(self._point - second, 1)
        self._s = (math.pi / self._p) ** 1.5 * torch.exp(-(self._mu * self._square).clamp(max=30))
        self._space = torch.diag(_lift(self.centres.new_ones(3), 0))[..., None]
        self._overlap = self._two_centre(self._s, -self._mu * self._s, self._mu**2 * self._s)

    def overlap(self) -> Tensor:
        return self._matrix(self._overlap)

    def kinetic(self) -> Tensor:
        mu, x = self._mu, 2 * self._mu * self._square
        derivatives = mu * (3 - x), -(mu**2) * (5 - x), mu**3 * (7 - x)
        return self._matrix(self._two_centre(*(d * self._s for d in derivatives)))

    def position(self) -> Tensor:
        """[3, functions, functions]"""
        unit, weight = self._space[1:], self._s / (2 * self._p)
        moved = unit[:, None] * (weight * self._from_a)[:, None] + unit[:, :, None] * (
            weight * self._from_b
        )
        return self._matrix(self._point[:, None, None] * self._overlap + moved)

    def _wells(self, exponents: tuple[float, ...], atoms: slice) -> tuple[Tensor, Tensor]:
        """For wells exp(−γ |r − C|²): each one's integral with each s–s pair [atoms, γ, pairs], and
        the share of the way [γ, pairs] that it draws the pair's centre to itself."""
        wells = self._p.new_tensor(exponents)[:, None]
        pull = wells / (self._p + wells)
        square = (self.centres[:, atoms, None] - self._point[:, None]).square().sum(0)[:, None]
        decay = (-self._p * pull * square).clamp_(min=-30).exp_()
        return decay * (self._s * (1 - pull) ** 1.5), pull

    def probes(self, atoms: slice) -> Tensor:
        """The matrices of the `PROBES` on these atoms, [functions, functions, atoms × probes]."""
        weight, pull = self._wells(PROBES, atoms)
        shift = (
            _lift(self.centres[:, atoms], 1)[..., None] - _lift(self._point, 1)[:, None]
        ).float()
        shift, weight = shift[:, :, None] * pull.float(), weight.float()
        from_a, from_b = (shift + x.float()[:, None, None] for x in (self._from_a, self._from_b))
        blocks = (weight * from_a)[:, None] * from_b
        blocks.diagonal()[..., 1:] += (weight * ((1 - pull) / (2 * self._p)).float())[..., None]
        rows = blocks.flatten(2, 3).mT.flatten(0, 2)
        picked = rows.index_select(0, self._index.flatten()).unflatten(0, self._index.shape)
        return picked.mul_(self._norm.float()[..., None])

    def potential(self, depths: Tensor) -> Tensor:
        """Of the `WELLS` on every atom together, with `depths` [atoms, wells]."""
        point, p = self._point, self._p
        weight, pull = self._wells(WELLS, slice(None))
        centres = _lift(self.centres, 1)
        powers = ((centres[:, None] * centres)[..., None] * depths.double()).flatten(2)
        total = powers[0, 0] @ weight.flatten(0, 1)
        once = powers[0] @ (weight * pull).flatten(0, 1)
        twice = powers @ (weight * pull**2).flatten(0, 1)
        # Moments about P, whose s components vanish.
        point = _lift(point, 1)
        first = once - point * once[0]
        half = twice - point[:, None] * twice[0]
        second = half - half[:, :1] * point + self._space * ((total - once[0]) / (2 * p))
        a, b = self._from_a[:, None], self._from_b
        return self._matrix(a * (total * b + first) + first[:, None] * b + second)

    def _two_centre(self, value: Tensor, slope: Tensor, curvature: Tensor) -> Tensor:
        """From the s–s integral and its derivatives in R², as a p function is the slope of an s."""
        left, right = self._apart / self._alpha, -self._apart / self._beta
        pp = left[:, None] * (right * curvature) - self._space[1:, 1:] * (
            slope / (2 * self._alpha * self._beta)
        )
        top = torch.cat([value[None], right * slope])
        return torch.cat([top[None], torch.cat([(left * slope)[:, None], pp], 1)])

    def _matrix(self, blocks: Tensor) -> Tensor:
        flat = blocks.flatten(-3)
        picked = flat.gather(-1, self._index.flatten().expand(*flat.shape[:-1], -1))
        return picked.unflatten(-1, self._index.shape) * self._norm


def _lift(vectors: Tensor, s: float) -> Tensor:
    """Put an s component before x, y and z."""
    return torch.cat([torch.full_like(vectors[:1], s), vectors])
