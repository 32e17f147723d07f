"""From normal modes to a spectrum on any grid."""

import numpy as np
import torch
from torch import Tensor, nn

from specml.nn.layers import add_constants, sum_by
from specml.spectra.spectrum import DENSITIES
from specml.spectra.sticks import FWHM_PER_SIGMA
from specml.spectra.units import convert
from specml.targets import SpectrumTarget

STEP, HIGHEST = 4.0, 4200.0  # cm⁻¹: the nodes between which each mode is shared
WIDTHS = (2.0, 6.0, 15.0, 45.0)  # Gaussian σ in cm⁻¹: a mode whose place is unsure is drawn wider
KNOTS = 350  # of the background and the gain


class Lines(nn.Module):
    shapes: Tensor
    smooth: Tensor

    def __init__(self, target: SpectrumTarget, backgrounds: int) -> None:
        super().__init__()
        grid, nodes = target.grid, np.arange(0, HIGHEST, STEP)
        edges = convert(grid.edges, grid.unit, "cm-1").clip(max=1e6)
        own = target.line.to("cm-1").fwhm / FWHM_PER_SIGMA if target.line else 0
        sigmas = np.hypot(WIDTHS, own)[:, None]
        below = torch.special.ndtr(torch.tensor((edges - nodes[:, None, None]) / sigmas))
        shapes = below.diff().abs()  # [nodes, widths, points]
        if target.quantity not in ("per_bin", None):
            steps = np.diff(grid.edges if target.quantity in DENSITIES else edges)
            shapes = shapes / torch.tensor(steps).abs().clamp(min=1e-9)
        shapes[shapes < 1e-9 * shapes.max()] = 0  # subnormal numbers are slow
        add_constants(self, shapes=shapes.flatten(0, 1), smooth=shapes[:: len(nodes) // KNOTS, 1])
        self.backgrounds = nn.Parameter(0.1 * torch.randn(backgrounds, KNOTS))
        self.gains = nn.Parameter(torch.zeros(backgrounds, KNOTS))

    def forward(
        self, wavenumbers: Tensor, strengths: Tensor, owners: Tensor, amounts: Tensor, mix: Tensor
    ) -> Tensor:
        """`strengths` [modes, widths] in km/mol, and `amounts` and `mix` [molecules,
        backgrounds].
        """
        nodes = len(self.shapes) // len(WIDTHS)
        place = (wavenumbers / STEP).clamp(max=nodes - 1.001)
        below, share = place.long() + nodes * owners, place.frac()[:, None]
        shared = torch.cat([strengths * (1 - share), strengths * share])
        binned = sum_by(shared, torch.cat([below, below + 1]), nodes * len(amounts))
        background = amounts @ (10 * self.backgrounds - 7).clamp(-20, 5).exp()
        gain = (mix @ self.gains).clamp(-4, 4).exp().repeat_interleave(nodes // KNOTS, 1)
        binned = binned.view(len(amounts), nodes, -1) * gain[..., None]
        return binned.flatten(1) @ self.shapes + background @ self.smooth + 1e-6
