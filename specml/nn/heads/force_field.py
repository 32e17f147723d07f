"""An infrared spectrum from a learned harmonic force field. docs/infrared.md gives the method."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from specml.nn import layers
from specml.nn.encoders import Encoding
from specml.nn.heads import Head, Output
from specml.nn.layers import Batch, mlp, sum_by, zeroed
from specml.nn.vibrations import contacts, ethylene
from specml.nn.vibrations.lines import WIDTHS, Lines
from specml.recipes import HEADS
from specml.spectra.kinds import IR
from specml.targets import SpectrumTarget, Targets

WAVENUMBER = 1302.79  # cm⁻¹ for an eigenvalue of 1 mdyn/(Å amu)
INTENSITY = 974.88  # km/mol for a dipole derivative of 1 e/√amu
RESONANCE = 3.4  # mdyn/Å for a bond–bond polarisability of 1/β, as in benzene
PARTICLE_WIDTH = 32
TRAITS = 1 + len(WIDTHS)  # of a mode: its gain, and the weight of each line width
BACKGROUND = 32  # spectra that atoms add, for what a flat sheet cannot do


@HEADS.register("force-field")
class ForceFieldHead(Head):
    """`rim` moves the out-of-plane constants from which training starts."""

    inputs = ("atoms", "units", "saturated", "masses")
    any_grid = True
    max_atoms = 1000

    def __init__(
        self,
        encoder: nn.Module,
        targets: Targets,
        hidden: PositiveInt = 96,
        rim: ethylene.Rim = ethylene.BENZENE,
    ) -> None:
        super().__init__(encoder, targets)
        (self.target,), width = targets.spectra, encoder.atom_width
        assert isinstance(width, int)
        self.atom, self.cap = (nn.Linear(width, PARTICLE_WIDTH) for _ in range(2))
        self.unit = zeroed(mlp(6 * PARTICLE_WIDTH + 1, hidden, ethylene.OUTPUTS + 1))
        self.contact = zeroed(mlp(2 * PARTICLE_WIDTH + 4, hidden, contacts.OUTPUTS))
        self.particle = zeroed(mlp(PARTICLE_WIDTH, PARTICLE_WIDTH, 2 * TRAITS))
        self.amounts = mlp(width, hidden, 2 * BACKGROUND)
        self.units = ethylene.Units(rim)
        self.lines = Lines(self.target, BACKGROUND)

    @classmethod
    def covers(cls, spectra: list[SpectrumTarget]) -> list[SpectrumTarget]:
        return [each for each in spectra if each.kind == IR and not each.tensor]

    def forward(self, encoding: Encoding, batch: Batch) -> Output:
        assert encoding.atoms is not None
        with torch.autocast(encoding.atoms.device.type, enabled=False):
            return Output({self.target.name: self._spectrum(encoding.atoms.float(), batch)})

    def _spectrum(self, atoms: Tensor, batch: Batch) -> Tensor:
        sizes, heavy = batch["particle_count"], batch["size"]
        owner = torch.repeat_interleave(sizes)
        is_cap = torch.arange(len(owner)).to(owner) - _starts(sizes)[owner] >= heavy[owner]
        carriers = batch["carriers"] + _starts(heavy)[owner]
        particles = torch.cat([self.atom(atoms), self.cap(atoms)])
        particles = particles.index_select(0, carriers + len(atoms) * is_cap)
        traits = self.particle(particles).chunk(2, 1)
        numbers, saturated = batch["numbers"][carriers], batch["saturated"][carriers]
        weights = batch["masses"].rsqrt()
        # Where the stretch of a hydrogen starts, in mdyn/Å: on N or O, on sp³ carbon, on sp².
        caps = is_cap * torch.where(numbers > 6, 7.2, torch.where(saturated, 5.0, 5.56))

        bonds = Groups(batch["units"], batch["unit_count"], sizes, weights)
        orders = batch["bond_orders"]
        views = particles.index_select(0, bonds.members[:, ethylene.VIEWS].flatten())
        views = views.view(-1, 4, 6 * PARTICLE_WIDTH)
        learned = self.unit(torch.cat([views, (5 * orders - 3).view(-1, 1, 1).expand(-1, 4, 1)], 2))
        constants, dipoles, stretches = self.units(
            learned[..., 1:], batch["bearings"], caps[bonds.members[:, 2:]], orders
        )
        stretches = stretches * RESONANCE**0.5 * (1 + 0.3 * learned[..., :1].mean(1))

        bays = Groups(batch["contacts"], batch["contact_count"], sizes, weights)
        views = particles[bays.members[:, [[0, 2], [2, 0]]]].flatten(2)
        kinds = batch["contact_kinds"][:, None].expand(-1, 2, -1)
        touching = contacts.blocks(
            self.contact(torch.cat([views, kinds], 2)), batch["contact_bearings"], kinds
        )

        modes: list[Tensor] = []
        for kind, axes in enumerate((2, 1)):  # in the plane, and out of it
            lengths = (axes * sizes).tolist()
            flat = bonds.matrices(constants[kind], axes) + bays.matrices(touching[kind], axes)
            matrices = [
                m.view(n, n)
                for m, n in zip(flat.split([n * n for n in lengths]), lengths, strict=True)
            ]
            if axes == 2:
                matrices = _with_resonance(matrices, stretches, bonds, batch)
            columns = bonds.vectors(dipoles[kind], axes), traits[kind].repeat_interleave(axes, 0)
            modes += map(_modes, matrices, *(column.split(lengths) for column in columns))
        values, strengths, gains, widths = torch.cat(modes).split([1, 1, 1, len(WIDTHS)], 1)
        amounts, mix = self.amounts(atoms).chunk(2, 1)
        return self.lines(
            WAVENUMBER * values[:, 0].clamp(min=1e-5).sqrt(),
            INTENSITY * strengths * gains.exp() * widths.softmax(1),
            torch.cat([owner.repeat_interleave(2), owner]),
            sum_by((3 * amounts).clamp(-20, 8).exp(), batch["molecule"], len(sizes)),
            sum_by(mix, batch["molecule"], len(sizes)) / heavy[:, None].sqrt(),
        )


class Groups:
    """Sets of particles [groups, members], whose terms add up to mass-weighted whole molecules."""

    def __init__(self, local: Tensor, counts: Tensor, sizes: Tensor, weights: Tensor) -> None:
        self.local, self.owner, self.sizes = local.long(), torch.repeat_interleave(counts), sizes
        self.members = self.local + _starts(sizes)[self.owner, None]
        self.weights = weights[self.members]

    def coordinates(self, axes: int) -> tuple[Tensor, Tensor]:
        """Each coordinate's row in its molecule, and the inverse root of its mass."""
        rows = axes * self.local[..., None] + torch.arange(axes).to(self.local)
        return rows.flatten(1), self.weights.repeat_interleave(axes, 1)

    def matrices(self, blocks: Tensor, axes: int) -> Tensor:
        """Each molecule's square matrix, flattened and end to end."""
        (rows, weights), lengths = self.coordinates(axes), axes * self.sizes
        starts = _starts(lengths**2)[self.owner, None] + rows * lengths[self.owner, None]
        weighted = blocks * weights[:, None] * weights[..., None]
        places = starts[..., None] + rows[:, None]
        return sum_by(weighted.flatten(), places.flatten(), int(lengths.square().sum()))

    def vectors(self, values: Tensor, axes: int) -> Tensor:
        (rows, weights), lengths = self.coordinates(axes), axes * self.sizes
        places = rows + _starts(lengths)[self.owner, None]
        weighted = values * weights[..., None]
        return sum_by(weighted.flatten(0, 1), places.flatten(), int(lengths.sum()))


def _starts(counts: Tensor) -> Tensor:
    return counts.cumsum(0) - counts


def _with_resonance(
    matrices: list[Tensor], stretches: Tensor, bonds: Groups, batch: Batch
) -> list[Tensor]:
    """Stretching one bond shifts the π bond orders of all the others, however far away."""
    counts, softened = batch["unit_count"].tolist(), []
    rows, weights = bonds.coordinates(2)
    polarisabilities = batch["polarisabilities"].split([n * n for n in counts])
    for matrix, stretch, row, pi in zip(
        matrices,
        (stretches * weights).split(counts),
        rows.split(counts),
        polarisabilities,
        strict=True,
    ):
        wilson = matrix.new_zeros(len(row), len(matrix)).scatter_add(1, row, stretch)
        softened.append(matrix.addmm(wilson.T, pi.view(len(row), len(row)) @ wilson, alpha=-1))
    return softened


def _modes(matrix: Tensor, dipoles: Tensor, traits: Tensor) -> Tensor:
    """A row for each normal mode: its eigenvalue, squared dipole derivative and traits."""
    values, vectors = layers.eigh(matrix, 2e-3)
    strengths = (vectors.T @ dipoles).square().sum(1, keepdim=True)
    return torch.cat([values[:, None], strengths, vectors.detach().square().T @ traits], 1)
