"""A spectrum from a learned Kohn–Sham Hamiltonian. docs/flagship.md gives the method."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.nn import layers
from specml.nn.electronic import blocks, orbitals, response
from specml.nn.electronic.basis import EXPONENTS, PROBES, WELLS, Basis
from specml.nn.encoders import Encoding
from specml.nn.heads import Head, Output
from specml.nn.layers import Batch, mlp, zeroed
from specml.nn.objective import Objective, huber, masked_error, masked_mean
from specml.recipes import HEADS
from specml.recipes.schema import TargetSettings
from specml.spectra.grid import Grid
from specml.spectra.kinds import ABSORPTION
from specml.spectra.spectrum import DENSITIES, OSCILLATOR_STRENGTH
from specml.spectra.sticks import ELECTRONIC_LINE
from specml.spectra.units import ANGSTROM_PER_BOHR, ENERGIES, jacobian
from specml.targets import ArrayTarget, SpectrumTarget, Targets

if TYPE_CHECKING:
    from specml.data.sample import Features, Sample

LEVELS = 24  # orbital energies to each side of the gap that it is trained on
LEVEL_SCALE = 0.005  # hartree
# Where training starts, in hartree: the depths of the wells, then s and p terms of two shells.
# Fitted to the orbital energies of small molecules, which they give to 0.3 eV.
ATOMS = {
    1: (-1.70, -0.335, -0.050, 0.002, 0.06, 0.0, 0.05, 0.0),
    6: (-1.36, -1.265, -0.141, -0.030, 0.53, -0.16, -0.05, 0.04),
    7: (-2.84, -1.306, -0.146, -0.027, 0.76, -0.21, -0.01, 0.03),
    8: (-4.12, -1.177, -0.140, -0.035, 1.00, -0.50, -0.06, 0.09),
    9: (-5.44, -1.049, -0.107, -0.024, 0.97, -0.83, 0.07, 0.11),
    16: (1.83, -1.973, -0.390, -0.048, 0.04, -0.14, 0.03, 0.01),
    17: (1.43, -2.502, -0.372, -0.037, 0.16, -0.13, -0.01, 0.03),
}
STEPS = (0.1, 0.05, 0.015, 0.004, 0.1, 0.1, 0.03, 0.03)  # of each, for a network output of 1
HYBRID_STEP, BOND_STEP = 0.05, 0.03
SOFTENINGS = 1 + len(PROBES)
HYBRIDS = 2  # learned directions on each atom and shell
BOND_CUTOFF, BOND_GAUSSIANS = 3.2, 16  # Å
KNOTS = 26  # of the smooth corrections along the energy axis


def _by_element(table: Mapping[int, tuple[float, ...]]) -> Tensor:
    """A row for every element. Those not listed start from a relative, or else from sulfur."""
    relatives = {5: 6, 35: 17, 53: 17}
    rows = [table.get(z) or table[relatives.get(z, 16)] for z in range(layers.ELEMENTS)]
    return torch.tensor(rows)


@HEADS.register("hamiltonian")
class HamiltonianHead(Head):
    """It also gives the orbital energies around the gap, and estimates the gaps from them."""

    inputs = ("atoms", "vectors", "positions", "electrons")
    any_grid = True
    max_atoms = 200  # about 20 s and 3 GB
    auxiliary_width = 3 + len(response.THRESHOLDS)
    exponents: Tensor
    start: Tensor
    steps: Tensor
    to_points: Tensor
    per_point: Tensor

    def __init__(self, encoder: nn.Module, targets: Targets) -> None:
        super().__init__(encoder, targets)
        (target,), width = targets.spectra, encoder.vector_width
        assert isinstance(width, int) and isinstance(encoder.width, int)
        self.target, grid = target, target.grid
        self.scale = "corrected" if target.quantity == OSCILLATOR_STRENGTH else "learned"
        self.element = nn.Embedding.from_pretrained(
            torch.zeros(layers.ELEMENTS, len(STEPS)), freeze=False
        )
        self.site = zeroed(mlp(width, 2 * width, len(STEPS) + SOFTENINGS + 4 * HYBRIDS))
        self.directions = nn.Linear(width, 2 * HYBRIDS, bias=False)
        self.bond_ends = nn.Linear(width, 2 * width)
        self.bond_length = nn.Linear(BOND_GAUSSIANS, width)
        self.bond = zeroed(mlp(width, width, 2 * 4))
        self.finish = zeroed(mlp(encoder.width, width, (1 + len(response.BLURS)) * KNOTS))
        energies = grid.points_in("hartree")
        self.absorption = response.Absorption(energies, target.line or ELECTRONIC_LINE)
        knots = np.linspace(0, response.HIGHEST, KNOTS)
        layers.add_constants(
            self,
            exponents=_by_element(EXPONENTS),
            start=_by_element(ATOMS),
            steps=STEPS,
            to_points=np.array([np.interp(energies, knots, row) for row in np.eye(KNOTS)]),
            per_point=_per_point(grid, target.quantity),
        )

    @classmethod
    def covers(cls, spectra: list[SpectrumTarget]) -> list[SpectrumTarget]:
        """Absorption on a grid that lies among the valence excitations."""
        return [
            each
            for each in spectra
            if each.kind == ABSORPTION
            and 0.07 < each.grid.points_in("hartree").max() <= response.HIGHEST
        ]

    @classmethod
    def outputs(cls, settings: TargetSettings) -> list[ArrayTarget]:
        levels = ArrayTarget(
            name="levels", kind="orbital", unit="hartree", shape=[2 * LEVELS], with_spectrum=True
        )
        return [levels] if settings.levels else []

    @classmethod
    def references(cls, sample: "Sample", features: "Features", targets: Targets) -> "Features":
        """Orbital energies with the gap in the middle: all that are known, or the HOMO and LUMO."""
        if not (features and targets.arrays):
            return {}
        levels = np.full(2 * LEVELS, np.nan)
        if sample.orbital_energies is not None and sample.numbers is not None:
            padded = np.pad(sample.orbital_energies, LEVELS, constant_values=np.nan)
            levels = padded[features["electrons"] // 2 :][: 2 * LEVELS]
        elif abs(homo := sample.scalar("homo")) < 2:
            levels[LEVELS - 1 : LEVELS + 1] = homo, sample.scalar("lumo")
        return {"levels": levels.astype(np.float32)}

    def losses(self, predicted: Batch, batch: Batch, objective: Objective) -> Batch:
        terms = super().losses(predicted, batch, objective)
        if "levels" in batch:
            error = masked_error(predicted["levels"], batch["levels"]) / LEVEL_SCALE
            weight = 0.1 * objective.settings.level_weight
            terms["levels"] = weight * masked_mean(huber(error), batch["levels"])
        return terms

    def forward(self, encoding: Encoding, batch: Batch) -> Output:
        assert encoding.atoms is not None and encoding.vectors is not None
        with torch.autocast(self.steps.device.type, enabled=False):
            return self._forward(
                encoding.molecules.float(), encoding.atoms.float(), encoding.vectors.float(), batch
            )

    def _forward(self, molecules: Tensor, atoms: Tensor, vectors: Tensor, batch: Batch) -> Output:
        numbers, sizes = batch["numbers"], batch["size"].tolist()
        terms, softenings, hybrids = self.site(atoms).split(
            [len(STEPS), SOFTENINGS, 4 * HYBRIDS], 1
        )
        terms = self.start[numbers] + self.steps * (terms + self.element(numbers))
        matrices = self._nonlocal_parts(terms[:, len(WELLS) :], hybrids, atoms, vectors, batch)
        per_atom = (
            self.exponents[numbers],
            batch["positions"] / ANGSTROM_PER_BOHR,
            numbers > 1,
            terms[:, : len(WELLS)],
            softenings,
        )
        binned, levels = [], []
        rows = zip(
            *(x.split(sizes) for x in per_atom), matrices, batch["electrons"].tolist(), strict=True
        )
        for exponents, positions, heavy, depths, softening, matrix, electrons in rows:
            basis = Basis(exponents, positions, heavy)
            occupied = min(max(1, (electrons + 1) // 2), len(basis.atom) - 1)
            found = orbitals.solve(basis, depths, matrix, occupied)
            couplings = response.couplings(found, positions, softening)
            binned.append(self.absorption.binned(found.gaps, couplings))
            around = occupied + torch.arange(-LEVELS, LEVELS, device=depths.device)
            levels.append(found.energies[around.clamp(0, len(basis.atom) - 1)])
        return self._finished(torch.stack(binned), torch.stack(levels), molecules)

    def _nonlocal_parts(
        self, terms: Tensor, hybrids: Tensor, atoms: Tensor, vectors: Tensor, batch: Batch
    ) -> list[Tensor]:
        """Each molecule's W: lone pairs and bonds, which round wells cannot describe."""
        s, strength = hybrids.view(-1, 2, 2, HYBRIDS, 1).unbind(1)
        p = self.directions(vectors).mT.unflatten(1, (2, HYBRIDS))
        on_atoms = blocks.on_atoms(terms.view(-1, 2, 2), s + 0.5, p, HYBRID_STEP * strength)

        i, j = layers.both_ways(batch["pairs"])
        apart = batch["positions"][j] - batch["positions"][i]
        near = apart.norm(dim=1) < BOND_CUTOFF
        i, j, apart = i[near], j[near], apart[near]
        distances = apart.norm(dim=1)
        first, second = self.bond_ends(atoms).chunk(2, 1)
        bonds = self.bond_length(layers.gaussians(distances, BOND_CUTOFF, BOND_GAUSSIANS))
        bonds = functional.silu(first.index_select(0, i) + second.index_select(0, j) + bonds)
        bonds = BOND_STEP * self.bond(bonds) * layers.cosine_cutoff(distances, BOND_CUTOFF)[:, None]
        on_bonds = blocks.on_bonds(bonds.view(-1, 2, 4), apart / distances[:, None])
        return blocks.assemble(on_atoms, on_bonds, i, j, batch)

    def _finished(self, binned: Tensor, levels: Tensor, molecules: Tensor) -> Output:
        """Mix the line widths, and apply a smooth gain for what the small basis leaves out."""
        curves = self.finish(molecules).unflatten(1, (-1, KNOTS)) @ self.to_points
        weights = curves[:, 1:].softmax(1) * (0.3 * curves[:, :1]).exp() * self.per_point
        tensor = (self.absorption(binned) * weights[:, :, None]).sum(1)
        row = self.target.row
        spectrum = tensor[:, :3].mean(1) if row is None else tensor[:, row]
        homo, lumo = levels[:, LEVELS - 1], levels[:, LEVELS]
        thresholds = self.absorption.thresholds(binned.detach())
        frontier = torch.stack([homo + 0.22, lumo + 0.04, lumo - homo - 0.18], 1)  # about zero
        gaps = {
            "lowest_excitation": lumo - homo,
            "optical_gap": thresholds[:, 1],
            "homo_lumo_gap": lumo - homo,
            "ionisation_threshold": -homo,
        }
        estimates = {
            each.name: ENERGIES[each.unit] * gaps[each.name]
            for each in self.targets.scalars
            if each.name in gaps and each.unit in ENERGIES and not (each.sign or each.baseline)
        }
        arrays = {self.target.name: torch.hypot(spectrum, 1e-4 * self.per_point), "levels": levels}
        arrays |= {"tensor": tensor} if self.target.tensor else {}
        return Output(arrays, 30 * torch.cat([frontier, thresholds - 0.2], 1), estimates)


def _per_point(grid: Grid, quantity: str | None) -> np.ndarray:
    """From strength per hartree, to which ε and absorbance are proportional, to the quantity."""
    per_unit = jacobian(grid.points, grid.unit, "hartree")
    if quantity == "per_bin":
        return per_unit * np.diff(grid.edges)
    return per_unit if quantity in DENSITIES else np.ones(len(grid))
