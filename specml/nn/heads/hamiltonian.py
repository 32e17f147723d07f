"""A spectrum from a learned Kohn–Sham Hamiltonian. docs/flagship.md gives the method."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.errors import InputError
from specml.nn import layers
from specml.nn.electronic import blocks, orbitals, response
from specml.nn.electronic.basis import EXPONENTS, PROBES, WELLS, Basis
from specml.nn.encoders import Encoding
from specml.nn.heads import LEVELS, Outputs
from specml.nn.layers import Batch, mlp, zeroed
from specml.recipes import HEADS
from specml.spectra.grid import Grid
from specml.spectra.spectrum import DENSITIES, OSCILLATOR_STRENGTH
from specml.spectra.sticks import ELECTRONIC_LINE
from specml.spectra.units import ANGSTROM_PER_BOHR, EV_PER_HARTREE, jacobian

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
class HamiltonianHead(nn.Module):
    """Also returns `levels` in hartree and, for the scalar heads, `clues` and anchors in eV."""

    any_grid = True  # no weight depends on the grid
    max_atoms = 200  # about 20 s and 3 GB
    clues = 3 + len(response.THRESHOLDS)
    exponents: Tensor
    start: Tensor
    steps: Tensor
    to_points: Tensor
    per_point: Tensor

    def __init__(self, encoder: nn.Module, outputs: Outputs) -> None:
        super().__init__()
        grid, width = outputs.grid, getattr(encoder, "vector_width", None)
        assert grid and isinstance(encoder.width, int)
        if not width:
            raise InputError("the hamiltonian head needs an encoder with vectors, such as painn")
        self.outputs, self.is_absolute = outputs, outputs.quantity == OSCILLATOR_STRENGTH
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
        self.absorption = response.Absorption(energies, outputs.line or ELECTRONIC_LINE)
        knots = np.linspace(0, response.HIGHEST, KNOTS)
        layers.add_constants(
            self,
            exponents=_by_element(EXPONENTS),
            start=_by_element(ATOMS),
            steps=STEPS,
            to_points=np.array([np.interp(energies, knots, row) for row in np.eye(KNOTS)]),
            per_point=_per_point(grid, outputs.quantity),
        )

    @staticmethod
    def suits(outputs: Outputs) -> bool:
        """Whether the grid lies among the valence excitations."""
        return bool(
            outputs.grid and 0.07 < outputs.grid.points_in("hartree").max() <= response.HIGHEST
        )

    def forward(self, encoding: Encoding, batch: Batch) -> Batch:
        assert encoding.atoms is not None and encoding.vectors is not None
        with torch.autocast(self.steps.device.type, enabled=False):
            return self._forward(
                encoding.molecules.float(), encoding.atoms.float(), encoding.vectors.float(), batch
            )

    def _forward(self, molecules: Tensor, atoms: Tensor, vectors: Tensor, batch: Batch) -> Batch:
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

    def _finished(self, binned: Tensor, levels: Tensor, molecules: Tensor) -> Batch:
        """Mix the line widths, and apply a smooth gain for what the small basis leaves out."""
        curves = self.finish(molecules).unflatten(1, (-1, KNOTS)) @ self.to_points
        weights = curves[:, 1:].softmax(1) * (0.3 * curves[:, :1]).exp() * self.per_point
        tensor = (self.absorption(binned) * weights[:, :, None]).sum(1)
        row = self.outputs.component
        spectrum = tensor[:, :3].mean(1) if row is None else tensor[:, row]
        homo, lumo = levels[:, LEVELS - 1], levels[:, LEVELS]
        thresholds = self.absorption.thresholds(binned.detach())
        frontier = torch.stack([homo + 0.22, lumo + 0.04, lumo - homo - 0.18], 1)  # about zero
        anchors = {
            "lowest_excitation": lumo - homo,
            "optical_gap": thresholds[:, 1],
            "homo_lumo_gap": lumo - homo,
            "ionisation_threshold": -homo,
        }
        predicted = {
            "spectrum": torch.hypot(spectrum, 1e-4 * self.per_point),
            "levels": levels,
            "clues": 30 * torch.cat([frontier, thresholds - 0.2], 1),
            **{f"anchor {name}": EV_PER_HARTREE * value for name, value in anchors.items()},
        }
        return predicted | ({"tensor": tensor} if self.outputs.tensor else {})


def _per_point(grid: Grid, quantity: str | None) -> np.ndarray:
    """From strength per hartree, to which ε and absorbance are proportional, to the quantity."""
    per_unit = jacobian(grid.points, grid.unit, "hartree")
    if quantity == "per_bin":
        return per_unit * np.diff(grid.edges)
    return per_unit if quantity in DENSITIES else np.ones(len(grid))
