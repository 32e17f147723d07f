"""Intensities on a grid, and how each kind of intensity converts."""

import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from specml.errors import InputError, unknown
from specml.spectra.grid import Grid
from specml.spectra.kinds import ABSORPTION, EMISSION, IR, RAMAN
from specml.spectra.units import convert, jacobian

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from specml.files import PathLike

OSCILLATOR_STRENGTH = "oscillator_strength_density"
IR_INTENSITY = "ir_intensity_density"
RAMAN_ACTIVITY = "raman_activity_density"
DENSITIES = (OSCILLATOR_STRENGTH, IR_INTENSITY, RAMAN_ACTIVITY, "density")  # per unit of the axis
QUANTITIES = (*DENSITIES, "per_bin", "epsilon", "cross_section", "absorbance", "intensity")
RELATIVE = ("absorbance", "intensity")  # whose scale depends on the sample or the instrument
Z90, Z95 = 1.6449, 1.96  # standard deviations to each side of a 90% and a 95% interval

# ε in L/(mol cm) for one unit of each quantity, with densities taken per cm⁻¹.
_EPSILON = {
    "epsilon": 1.0,
    OSCILLATOR_STRENGTH: 2.315351e8,  # N_A π r_e / (1000 ln 10)
    IR_INTENSITY: 100 / np.log(10),  # from km/mol
    "cross_section": 6.02214076e20 / np.log(10),  # from cm² per molecule
}


def parse_quantity(text: str) -> str:
    name = re.sub(r"[\s-]+", "_", text.strip().lower()).replace("ε", "epsilon")
    if name not in QUANTITIES:
        raise unknown("quantity", text, QUANTITIES)
    return name


def has_epsilon(quantity: str | None) -> bool:
    """Whether the quantity is on an absolute scale that converts to ε."""
    return quantity in _EPSILON


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`values` [..., points] of one `quantity`. NaN masks what was not measured or computed.

    `kind` is one of `KINDS`. Where none is given, the quantity and the grid settle it.
    Spectra add and subtract, on the first one's grid, and multiply and divide by numbers.
    """

    grid: Grid
    values: np.ndarray
    quantity: str | None = None
    kind: str = ""
    source: str = ""  # its level of theory, if that is not its sample's

    def __post_init__(self) -> None:
        if not self.kind:
            infrared = self.grid.is_infrared or self.quantity in (IR_INTENSITY, RAMAN_ACTIVITY)
            if self.quantity in ("intensity", RAMAN_ACTIVITY):
                object.__setattr__(self, "kind", RAMAN if infrared else EMISSION)
            else:
                object.__setattr__(self, "kind", IR if infrared else ABSORPTION)

    __array_ufunc__ = None  # so that a NumPy number leaves `number * spectrum` to `__rmul__`

    def __repr__(self) -> str:
        rows = "".join(f"{count:,} × " for count in np.shape(self.values)[:-1])
        return f"Spectrum({self.kind}, {self.quantity or 'no quantity'}, {rows}{self.grid})"

    def __add__(self, other: "Spectrum") -> "Spectrum":
        """Masked wherever either one is."""
        if not isinstance(other, Spectrum):
            return NotImplemented
        if other.kind != self.kind:
            raise InputError(f"{self.kind} and {other.kind} spectra do not add")
        if other.quantity != self.quantity:
            other = other.to(self._known_quantity())
        values = self.values + other.on(self.grid).values
        if np.isnan(values).all():
            raise InputError(f"the spectra share no points: {self.grid}, and {other.grid}")
        return replace(
            self, values=values, source=self.source if self.source == other.source else ""
        )

    def __radd__(self, other: int) -> "Spectrum":
        """For `sum`, which starts from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __sub__(self, other: "Spectrum") -> "Spectrum":
        return self + other * -1

    def __mul__(self, factor: float) -> "Spectrum":
        if not isinstance(factor, Real):
            return NotImplemented
        return replace(self, values=np.multiply(self.values, factor))

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Spectrum":
        return self * (1 / divisor)

    def plot(
        self,
        path: "PathLike | None" = None,
        unit: str | None = None,
        quantity: str | None = None,
        *,
        label: str = "",
        **options: Any,
    ) -> "Figure":
        """Draw it, with any rows overlaid. `limits` and `ax` are as for `Prediction.plot`."""
        from specml.plotting.overlays import draw_named

        rows = np.reshape(self.values, (-1, len(self.grid)))
        names = [f"{label} {n + 1}".strip() for n in range(len(rows))] if len(rows) > 1 else [label]
        named = [(name, replace(self, values=row)) for name, row in zip(names, rows, strict=True)]
        return draw_named(named, path, unit, quantity, overlay=True, **options)

    def on(self, grid: Grid) -> "Spectrum":
        """On another grid: a density takes a Jacobian, and a per-bin sum keeps its total."""
        if grid == self.grid:
            return self
        # Cutting or padding a grid is the same for every quantity.
        quantity = None if self.grid.is_aligned(grid) else self._known_quantity()
        if quantity == "per_bin":
            values = self._rebinned(convert(grid.edges, grid.unit, self.grid.unit))
        else:
            values = self.at(grid.points_in(self.grid.unit))
        if quantity in DENSITIES:
            values = values * jacobian(grid.points, grid.unit, self.grid.unit)
        return replace(self, grid=grid, values=values)

    def to(self, quantity: str) -> "Spectrum":
        """As another absolute quantity: ε, a cross section or a strength density."""
        quantity = parse_quantity(quantity)
        if quantity == self._known_quantity():
            return self
        if not (has_epsilon(quantity) and has_epsilon(self.quantity)):
            raise InputError(f"a spectrum of {self.quantity} does not convert to {quantity}")
        factor = self._epsilon_per(self._known_quantity()) / self._epsilon_per(quantity)
        return replace(self, values=self.values * factor, quantity=quantity)

    def scaled(self, factor: float) -> "Spectrum":
        """With every frequency multiplied by `factor`, and each band's intensity kept."""
        grid = self.grid.scaled(factor)
        stretch = grid.points[-1] / self.grid.points[-1] if self.quantity in DENSITIES else 1
        return replace(self, grid=grid, values=self.values / np.float32(stretch))

    def peaks(self, prominence: float = 0.03) -> np.ndarray:
        """Indices of the maxima that fall by this share of their height on both sides.

        The edge of the window or of a mask is never one, as nothing is known to fall beyond it.
        """
        y = self.values
        maxima = np.flatnonzero((y[1:-1] > y[:-2]) & (y[1:-1] >= y[2:])) + 1

        def falls(side: np.ndarray) -> bool:
            leaves = side[~((side <= side[0]) & (side > (1 - prominence) * side[0]))]
            return len(leaves) > 0 and leaves[0] < side[0]

        return np.array([i for i in maxima if falls(y[i:]) and falls(y[i::-1])], int)

    def _known_quantity(self) -> str:
        if self.quantity is None:
            raise InputError(
                "converting a spectrum depends on what its values are: add a quantity column or "
                f"give --quantity ({', '.join(QUANTITIES)})"
            )
        return self.quantity

    def _epsilon_per(self, quantity: str) -> np.ndarray | float:
        if quantity in DENSITIES:
            return _EPSILON[quantity] / jacobian(self.grid.points, self.grid.unit, "cm-1")
        return _EPSILON[quantity]

    def at(self, points: np.ndarray) -> np.ndarray:
        """Interpolated values at positions in the grid's own unit, masked beyond its ends."""
        own = self.grid.points
        outside = (points < own[0] * (1 - 1e-9)) | (points > own[-1] * (1 + 1e-9))
        # Rounding keeps a point that coincides with ours clear of a masked neighbour.
        place = np.interp(points, own, np.arange(len(own))).round(6)
        below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
        share = place - below
        values = self.values[..., below] * (1 - share) + self.values[..., above] * share
        return np.where(outside, np.nan, values)

    def _rebinned(self, edges: np.ndarray) -> np.ndarray:
        """Through the running total, which takes time that is linear in the bins."""
        count = len(self.grid)
        place = np.interp(edges, self.grid.edges, np.arange(count + 1))
        whole = np.minimum(place.astype(int), count - 1)

        def summed(values: np.ndarray) -> np.ndarray:
            before = np.insert(values.cumsum(-1, dtype=float), 0, 0, -1)
            return np.diff(before[..., whole] + values[..., whole] * (place - whole)) * direction

        direction = np.sign(np.diff(place))
        masked = (summed(np.isnan(self.values)) > 1e-9) | (np.abs(np.diff(place)) <= 1e-9)
        return np.where(masked, np.nan, summed(np.nan_to_num(self.values)))
