"""The valence density on the model's own voxels, centred on the centre of mass."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from specml.data.density import FITTING_BASIS, FittedDensity, Volume
from specml.data.elements import valence_electrons
from specml.data.sample import Features, Sample
from specml.errors import InputError, require
from specml.recipes import REPRESENTATIONS
from specml.representations.base import Representation, Rows
from specml.representations.geometry import ATOMS, Geometry
from specml.spectra.grid import bin_edges, overlaps
from specml.spectra.units import ANGSTROM_PER_BOHR

COUNT_TOLERANCE = 0.05  # a cube samples the cusps at the nuclei only roughly
CUSP = 2.5  # electrons per bohr³: a valence density passes this only at a nucleus
MAX_SPILL = 0.002  # the share of the electrons that may lie outside the grid, as far tails
COARSEST_CUBE = 0.35  # Å
REACH = 4.0  # Å from the nearest atom, beyond which a fitted density is negligible


@REPRESENTATIONS.register("density")
class Density(Representation):
    """`density` [x, y, z] in electrons per bohr³, blurred by a Gaussian of σ = `smoothing` Å.

    With `round`, a molecule must fit the sphere within the box, and so fit however it is turned.
    """

    needs_density, datamodule = True, "density"

    def __init__(
        self,
        shape: tuple[PositiveInt, PositiveInt, PositiveInt] = (28, 28, 28),
        spacing: PositiveFloat = 0.5,
        smoothing: NonNegativeFloat = 0.3,
        round: bool = True,
    ) -> None:
        self.spacing, self.smoothing, self.round = spacing, smoothing, round
        self.axes = [spacing * (np.arange(count) - (count - 1) / 2) for count in shape]
        self.atoms_per_batch = max(1, int(3e7 // np.prod(shape)))

    @property
    def arrays(self) -> dict[str, Rows]:
        return {"numbers": "atom", "density": "molecule"}

    def seconds(self, sample: Sample) -> float:
        return Geometry().seconds(sample)

    def __call__(self, sample: Sample) -> Features:
        numbers, positions = sample.geometry
        centre = _centre_of_mass(numbers, positions)
        valence = valence_electrons(numbers).sum() - sample.charge
        if isinstance(sample.density, Volume):
            voxels, total = self._from_volume(
                sample.density, centre, valence, numbers.sum() - sample.charge
            )
        elif isinstance(sample.density, FittedDensity):
            voxels, total = self._from_fit(sample.density, numbers, positions - centre)
        else:
            raise InputError("it has no density")
        inside = (voxels * self._room()).sum()
        if inside < (1 - MAX_SPILL) * total:
            raise InputError(
                f"the molecule does not fit the model's grid of {self._extent()}: "
                f"{total - inside:.2f} of its electrons lie outside"
            )
        per_voxel = (self.spacing / ANGSTROM_PER_BOHR) ** 3
        density = voxels * (total / voxels.sum() / per_voxel)
        return self._atoms(numbers, positions - centre) | {"density": density.astype(np.float32)}

    def check(self, sample: Sample) -> None:
        offsets = sample.geometry[1] - _centre_of_mass(*sample.geometry)
        if (np.abs(offsets) > [axis[-1] for axis in self.axes]).any():
            raise InputError(f"the molecule does not fit the model's grid of {self._extent()}")

    def _atoms(self, numbers: np.ndarray, positions: np.ndarray) -> Features:
        return {"numbers": numbers.astype(np.uint8)}

    def _points(self) -> np.ndarray:
        return np.stack(np.meshgrid(*self.axes, indexing="ij"), -1)

    def _room(self) -> np.ndarray | bool:
        radius = self.spacing * min(map(len, self.axes)) / 2
        return not self.round or np.linalg.norm(self._points(), axis=-1) <= radius

    def _extent(self) -> str:
        sides = [f"{self.spacing * len(axis):g}" for axis in self.axes]
        return f"{min(sides, key=float)} Å across" if self.round else " × ".join(sides) + " Å"

    def _from_volume(
        self, volume: Volume, centre: np.ndarray, valence: int, electrons: int
    ) -> tuple[np.ndarray, float]:
        """Electrons per voxel and in all. Each source voxel shares out all that it holds."""
        if (step := np.abs(volume.step).max()) > COARSEST_CUBE:
            raise InputError(
                f"the cube's step of {step:.2f} Å is over the limit of {COARSEST_CUBE}"
            )
        values, cell = volume.load(), float(np.abs(volume.step / ANGSTROM_PER_BOHR).prod())
        if abs(values.sum() * cell * ANGSTROM_PER_BOHR**3 / valence - 1) < COUNT_TOLERANCE:
            values = values * ANGSTROM_PER_BOHR**3  # they were per Å³
        # A voxel that happens to lie on a nucleus would count its thin cusp for the whole cell.
        raw, capped = values * cell, np.minimum(values, CUSP) * cell
        excess, capped_excess = (abs(x.sum() / valence - 1) for x in (raw, capped))
        voxels = capped if capped_excess < min(excess, 0.02) else raw
        total = _checked_count(voxels, valence, electrons)
        for own, start, step, count in zip(
            self.axes, volume.origin - centre, volume.step, voxels.shape, strict=True
        ):
            shares = self._shares(start + step * np.arange(count), own)
            voxels = np.tensordot(voxels, shares.astype(np.float32), (0, 1))
        return voxels, total

    def _shares(self, source: np.ndarray, own: np.ndarray) -> np.ndarray:
        """[own, source]"""
        if self.smoothing < self.spacing / 2:  # too narrow a Gaussian to sample
            return overlaps(bin_edges(source), bin_edges(own))
        gaussian = np.exp(-0.5 * ((own[:, None] - source) / self.smoothing) ** 2)
        return gaussian * (gaussian > 1e-9) * self.spacing / (self.smoothing * np.sqrt(2 * np.pi))

    def _from_fit(
        self, fit: FittedDensity, numbers: np.ndarray, positions: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """A blurred Gaussian is a wider Gaussian, so the cusps are smoothed exactly."""
        gto = require("pyscf.gto", "label")
        atoms = list(zip(numbers.tolist(), positions, strict=True))
        basis = gto.M(atom=atoms, basis=FITTING_BASIS, spin=None, verbose=0, parse_arg=False)
        if basis.nao != len(fit.coefficients):
            raise InputError(
                f"{len(fit.coefficients)} density coefficients, but its atoms need {basis.nao}"
            )
        integrals = require("pyscf.gto.ft_ao", "label").ft_ao(basis, np.zeros((1, 3)))[0].real
        total = integrals @ fit.coefficients
        variance = (max(self.smoothing, self.spacing / 2) / ANGSTROM_PER_BOHR) ** 2
        shells = basis._bas[:, [gto.ANG_OF, gto.NPRIM_OF, gto.PTR_EXP, gto.PTR_COEFF]]
        for momentum, count, exponents, weights in np.unique(shells, axis=0):
            shrink = 1 / (1 + 2 * variance * basis._env[exponents : exponents + count])
            basis._env[exponents : exponents + count] *= shrink
            basis._env[weights : weights + count] *= shrink ** (momentum + 1.5)
        from scipy.spatial import KDTree

        points = self._points()
        near = KDTree(positions).query(points, distance_upper_bound=REACH)[0] < REACH
        blocks = np.array_split(points[near] / ANGSTROM_PER_BOHR, near.sum() // 4096 + 1)
        voxels = np.zeros(near.shape)
        # Not `@`: molecules already run side by side, and BLAS's threads would spin between them.
        values = (np.einsum("pf,f", basis.eval_gto("GTOval", b), fit.coefficients) for b in blocks)
        voxels[near] = np.concatenate(list(values))
        return voxels * (self.spacing / ANGSTROM_PER_BOHR) ** 3, total


@REPRESENTATIONS.register("density+geometry")
class DensityAndGeometry(Density):
    """Both representations, in one frame."""

    def __init__(
        self,
        shape: tuple[PositiveInt, PositiveInt, PositiveInt] = (28, 28, 28),
        spacing: PositiveFloat = 0.5,
        smoothing: NonNegativeFloat = 0.3,
        round: bool = True,
        cutoff: PositiveFloat = 5.0,
    ) -> None:
        super().__init__(shape, spacing, smoothing, round)
        self.cutoff = cutoff

    @property
    def arrays(self) -> dict[str, Rows]:
        return super().arrays | ATOMS

    def _atoms(self, numbers: np.ndarray, positions: np.ndarray) -> Features:
        return Geometry(self.cutoff).atoms(numbers, positions)


def _centre_of_mass(numbers: np.ndarray, positions: np.ndarray) -> np.ndarray:
    from ase.data import atomic_masses

    return np.average(positions, 0, atomic_masses[numbers])


def _checked_count(voxels: np.ndarray, valence: int, electrons: int) -> float:
    """The cube's electron count, provided that it is that of a valence density."""
    total = float(voxels.sum())
    if -voxels[voxels < 0].sum() > 0.05 * np.abs(voxels).sum():
        raise InputError(
            "the cube has both signs, so it is an orbital or a potential, not a density"
        )
    if abs(total / valence - 1) < COUNT_TOLERANCE:
        return total
    cause = "is the box too small, or the molecule charged?"
    if total > valence:
        cause = f"it looks like an all-electron density, which would have {electrons}"
    elif min(abs(total - 1), abs(total - 2)) < 0.1:
        cause = "it looks like the density of one orbital"
    raise InputError(
        f"the cube holds {total:.1f} electrons, not the {valence} of a valence density: {cause}"
    )
