"""Force constants and dipole derivatives of one bond with its four arms, in mdyn, Å and e.

The six particles are the bond's ends i and j, then the left and right arms of i, and those of j.
In the plane there are nine coordinates: the bond's length, the arms' lengths, and the angles
between bond and arms. Out of the plane there are three: the wag at each end, and the twist.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.layers import add_constants

# The unit as it is, mirrored, seen from its other end, and both. A network reads all four, and
# its answers are turned back, which makes the result symmetric.
VIEWS = [[0, 1, 2, 3, 4, 5], [0, 1, 3, 2, 5, 4], [1, 0, 4, 5, 2, 3], [1, 0, 5, 4, 3, 2]]
_AXES = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
_IN_PLANE = [[0, *(n - 1 for n in view[2:]), *(n + 3 for n in view[2:])] for view in VIEWS]
_OUT_OF_PLANE = [[1, 2, 3], [1, 2, -3], [2, 1, -3], [2, 1, 3]]  # counted from 1, with signs
ROOTS = [0, 0, 0, 1, 1]  # where the bond and each arm start
SIDES = [1, -1, -1, 1]  # the sense in which each arm turns to open its angle
_SIZES = [3 * 9, 6, 10]  # rows of constants for the bond, an arm and its angle; wags; dipoles
OUTPUTS = sum(_SIZES)
BOND, CAP = 1.41, 1.085  # Å
Rim = tuple[float, float, float, float]  # mdyn Å, added to wag, wag–wag, twist and wag–twist
BENZENE = (0.028, 0.016, 0.025, -0.021)  # fitted to its out-of-plane frequencies


class Units(nn.Module):
    """From outputs [units, 4 views, OUTPUTS] to Cartesian blocks. Zero outputs give
    about benzene.
    """

    rim: Tensor
    spread: Tensor
    wags: Tensor
    incidence: Tensor
    slopes: Tensor
    axes: Tensor
    sides: Tensor

    def __init__(self, rim: Rim) -> None:
        super().__init__()
        self.register_buffer("rim", torch.tensor(rim).float())
        one = torch.eye(9)
        spread = torch.stack(
            [one[view][[0, 1, 5], None, :, None] * one[view][:, None] for view in _IN_PLANE]
        )
        steps = torch.tensor([0.5] + [0.25] * 4 + [0.2] * 4)
        spread = spread.flatten(1, 2) * steps[:, None] * steps
        turns = [
            torch.tensor(v).sign()[:, None] * torch.eye(3)[[abs(n) - 1 for n in v]]
            for v in _OUT_OF_PLANE
        ]
        wags = torch.stack([turn[[0, 2], None, :, None] * turn[:, None] for turn in turns]).flatten(
            1, 2
        )
        add_constants(
            self,
            spread=(spread + spread.mT).flatten(0, 1).flatten(1) / 2,
            wags=0.03 * (wags + wags.mT).flatten(0, 1).flatten(1) / 2,
            incidence=torch.eye(6)[1:] - torch.eye(6)[ROOTS],
            slopes=[[1.0, 1, 1, 0, 0], [-1, 0, 0, 1, 1], [0, 1, -1, -1, 1]],
            axes=torch.tensor(_AXES).float(),
            sides=torch.tensor(SIDES).float(),
        )

    def forward(
        self, learned: Tensor, bearings: Tensor, caps: Tensor, orders: Tensor
    ) -> tuple[tuple[Tensor, Tensor], tuple[Tensor, Tensor], Tensor]:
        """The constants [units, n, n] and dipole derivatives [units, n, axes], each in the plane
        and out of it; and the bond's stretch as a row of Wilson's B matrix [units, 12].
        """
        in_plane, out_of_plane, charges = learned.split(_SIZES, 2)
        capped = caps.sign()
        lengths = torch.cat([torch.full_like(capped[:, :1], BOND), BOND + (CAP - BOND) * capped], 1)
        along = torch.stack([bearings.cos(), bearings.sin()], 2)
        across = torch.stack([-along[..., 1], along[..., 0]], 2)
        stretches = (self.incidence[..., None] * along[:, :, None]).flatten(2)
        turns = (self.incidence[..., None] * (across / lengths[..., None])[:, :, None]).flatten(2)
        wilson = torch.cat([stretches, self.sides[:, None] * (turns[:, 1:] - turns[:, :1])], 1)
        steps = functional.pad(1 - 0.65 * capped, (1, 4), value=1)  # a C–H stretch hardly varies
        changes = (in_plane.flatten(1) @ self.spread).view(-1, 9, 9)
        constants = _start(caps, orders) + changes * steps[:, None] * steps[..., None]

        bending = (self.slopes / lengths[:, None]) @ self.incidence
        stiffness = _out_of_plane(capped, orders, self.rim)
        stiffness = stiffness + (out_of_plane.flatten(1) @ self.wags).view(-1, 3, 3)

        # A view gives the dipole that its first arm and its bond make on moving, in its own axes.
        bond, arm = 0.03 * charges.view(-1, 4, 2, 5).permute(2, 0, 1, 3)
        frames = self.axes[..., None] * torch.stack([along[:, 0], across[:, 0]], 1)[:, None]
        bond_flat, arm_flat = (
            frames.mT @ x[..., :4].view(-1, 4, 2, 2) @ frames for x in (bond, arm)
        )
        radial = along[:, 1:, :, None] * along[:, 1:, None]
        arm_flat = arm_flat + capped[..., None, None] * (
            0.02 * torch.eye(2).to(radial) - 0.09 * radial
        )
        ends = self.axes[:, 0]
        flat = torch.cat([(ends[:, None, None] * bond_flat).sum(1, keepdim=True), arm_flat], 1)
        upright = torch.cat([bond[..., 4] @ ends[:, None], arm[..., 4] + 0.06 * capped], 1)
        return (
            (wilson.mT @ constants @ wilson, bending.mT @ stiffness @ bending),
            (
                (self.incidence.T @ flat.flatten(2)).view(-1, 12, 2),
                (upright @ self.incidence)[..., None],
            ),
            stretches[:, 0],
        )


def _start(caps: Tensor, orders: Tensor) -> Tensor:
    """Valence force constants, each shared among the units that hold its coordinates."""
    capped = caps.sign()
    bond = 7.9 + 6 * (orders[:, None] - 2 / 3) - 0.5 * (2 - capped.sum(1, keepdim=True))
    constants = torch.cat([bond, caps / 2, 0.5 + 0.06 * capped], 1).diag_embed()
    constants[:, 0, 1:5] = constants[:, 1:5, 0] = 0.08 * (1 - capped)
    constants[:, 0, 5:] = constants[:, 5:, 0] = 0.3 - 0.1 * capped
    constants[:, [1, 2, 3, 4], [3, 4, 1, 2]] = 0.018 * capped * capped.roll(2, 1)
    return constants


def _out_of_plane(capped: Tensor, orders: Tensor, rim: Tensor) -> Tensor:
    """The constants of the two wags and the twist, [units, 3, 3].

    A ring resists a twist more than a cap does, which couples the twist to the wag of each end
    that has a cap on one side only.
    """
    wag, wags, twist, coupling = rim
    ends = 0.085 + wag + 0.04 * capped.view(-1, 2, 2).amax(2)
    diagonal = torch.cat([ends, 0.03 + twist + 0.105 * orders[:, None]], 1).diag_embed()
    upper = torch.zeros_like(diagonal)
    upper[:, 0, 1] = wags
    upper[:, :2, 2] = coupling * (capped[:, [0, 3]] - capped[:, [1, 2]])
    return diagonal + upper + upper.mT
