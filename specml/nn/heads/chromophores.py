"""Absorption and emission in solution, from the excited states of a learned π-electron model.

The encoder corrects the parameters of each atom and bond. Each state then gets a shift, a gain and
a band shape from where its hole and electron lie. Each `absorbing` atom adds two weak bands of
its own, for n–π* and σ transitions. An alkane or a sugar is transparent by construction.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.chromophores import bands, losses, ppp
from specml.nn.encoders import Encoding
from specml.nn.heads import Head, Output
from specml.nn.layers import Batch, add_constants, mlp, sum_by, zeroed
from specml.nn.objective import Objective
from specml.recipes import HEADS
from specml.recipes.schema import Fraction
from specml.spectra import Spectrum
from specml.spectra.kinds import ABSORPTION, EMISSION
from specml.spectra.spectrum import RELATIVE
from specml.targets import SpectrumTarget, Targets

if TYPE_CHECKING:
    from specml.data.sample import Features, Sample

LOWEST = 0.85  # eV
EMISSION_QUANTUM = 0.16  # eV
THEORIES = 4  # sources of computed states that can have offsets
# A spectrum's error bar, fitted to validation spectra: a share of its height, shares of its change
# when it moves by so many points, and a floor.
HEIGHT_ERROR, SHIFTS = 0.4, {-32: 0.02, -6: 0.12, 6: 0.12, 32: 0.02}
LEAST_ERROR = {ABSORPTION: 20, EMISSION: 0.01}
WIDTHS = ("absorption_fwhm", "emission_fwhm")  # columns in cm⁻¹ that teach the band shapes


class Lines(NamedTuple):
    """The π states of a batch, and then the atoms' own bands. Energies and widths σ are in eV."""

    molecule: Tensor
    energies: Tensor  # of the band's maximum
    strengths: Tensor
    widths: Tensor
    counts: Tensor  # how far each is a state that a calculation would list
    prominence: Tensor  # the logit that it is the band that a chemist reports
    features: Tensor  # [π states, hidden]
    vibronic: Tensor  # [π states, 2]: the Huang–Rhys factor and the quantum
    emitting: Tensor  # [π states], a logit
    atoms: Tensor  # of the atoms' own bands


@HEADS.register("chromophores")
class Chromophores(Head):
    """`orbitals` on each side of the gap mix into each π system's lowest `states`.

    The sources in `computed` are calculations. Each gets its own offsets, by the kind of state.
    """

    inputs = ("atoms", "sites")
    scalars = ("lambda_max", "log_epsilon", "lambda_emission", "stokes_shift", "quantum_yield")
    scale, any_grid = "final", True
    theories: Tensor
    absorption_unit: Tensor

    def __init__(
        self,
        encoder: nn.Module,
        targets: Targets,
        hidden: PositiveInt = 64,
        orbitals: PositiveInt = 7,
        states: PositiveInt = 24,
        dropout: Fraction = 0.0,
        computed: tuple[str, ...] = (),
    ) -> None:
        super().__init__(encoder, targets)
        width, whole = encoder.atom_width, encoder.width
        assert isinstance(width, int) and isinstance(whole, int)
        self.active, self.auxiliary_width = (orbitals, states), 2 * hidden + 2
        self.site, self.ends = zeroed(mlp(width, 2)), nn.Linear(width, 32)
        self.bond_terms, self.bond = nn.Linear(4, 32), zeroed(mlp(32, 1))
        self.constants = nn.Parameter(torch.zeros(ppp.CONSTANTS))
        self.particles = nn.Linear(width, 2 * hidden)
        self.descriptors = nn.Linear(ppp.DESCRIPTORS, hidden)
        self.state = nn.Sequential(nn.SiLU(), nn.Dropout(dropout), mlp(hidden, hidden), nn.SiLU())
        self.band, self.own_bands = zeroed(mlp(hidden, 8)), zeroed(mlp(width, 48, 8))
        self.offsets = nn.Parameter(torch.zeros(THEORIES, 2, 6))
        self.whole = zeroed(mlp(self.auxiliary_width + whole, 128, 128, 6))
        self.bands = bands.Bands()

        theory = dict(zip(computed, range(THEORIES), strict=False))
        theories = [theory.get(source.name, -1) for source in targets.sources] or [-1]
        add_constants(self, theories=theories)
        for each in targets.spectra:
            with np.errstate(divide="ignore"):
                axis = np.log(each.grid.points_in("nm")).clip(0, 20)
            add_constants(self, **{f"{each.kind}_axis": axis, f"{each.kind}_unit": _unit(each)})
        # A user's own column for a maximum is known by its kind and unit, whatever its name.
        maxima, strength = targets.band(ABSORPTION)
        found = (*[*maxima, None][:1], strength, *[*targets.band(EMISSION)[0], None][:1])
        names = dict(zip(self.scalars, (*found, *self.scalars[3:]), strict=True))
        self.columns = {
            role: targets.scalar_names.index(name)
            for role, name in names.items()
            if name in targets.scalar_names
        }

    @classmethod
    def covers(cls, spectra: list[SpectrumTarget]) -> list[SpectrumTarget]:
        return [each for each in spectra if each.kind in (ABSORPTION, EMISSION)]

    @classmethod
    def references(cls, sample: "Sample", features: "Features", targets: Targets) -> "Features":
        """In training, computed states are compared as they are, unless given a line shape."""
        found = {"widths": np.array([sample.scalar(name) for name in WIDTHS], np.float32)}
        if not (states := sample.states):
            return found | {"states": losses.NO_STATES}
        for each in targets.spectra if features else ():
            if each.kind == ABSORPTION and each.line is None:
                found[each.name] = np.full(len(each.points), np.nan, np.float32)
        return found | {"states": losses.state_profile(states)}

    def forward(self, encoding: Encoding, batch: Batch) -> Output:
        with torch.autocast(encoding.molecules.device.type, enabled=False):
            assert encoding.atoms is not None
            lines, count = self.lines(encoding.atoms.float(), batch), len(batch["size"])
            curves, heights = self._absorption(lines, count)
            choice = _reported(lines, heights.detach(), count)
            arrays = {
                name: bands.binned(lines.energies, weights, lines.molecule, count)
                for name, weights in (
                    ("band_choice", choice),
                    ("state_strengths", lines.strengths),
                    ("state_counts", lines.counts),
                )
            }
            peak = _median_band(arrays["band_choice"])
            features, emitter = self._summary(lines, choice, peak, count)
            found = self.whole(torch.cat([features, encoding.molecules.float()], 1))
            correction, gain, relaxation, efficiency, width, huang_rhys = found.T
            absorbed = peak + 0.1 * correction
            emitted = emitter + functional.softplus(0.1 * relaxation + 0.12, beta=20)
            emitted = absorbed + functional.softplus(emitted - absorbed, beta=100) + 1e-3
            height = bands.read(curves, peak.detach()[:, None])[:, 0]
            values = {
                "lambda_max": absorbed.exp(),
                "log_epsilon": (height + 1).log10() + 0.1 * gain,
                "lambda_emission": emitted.exp(),
                "stokes_shift": emitted.exp() - absorbed.exp(),
                "quantum_yield": efficiency.sigmoid(),
            }
            arrays |= {"absorption_curve": curves, "peak": peak, "corrections": found[:, :2]}
            arrays["emission_curve"] = self._emission(emitted.detach(), width, huang_rhys)
            arrays |= {f"own_{role}": each for role, each in values.items()}
            spectra, stds = self._on_grids(arrays)
            scalars = {}
            for role, column in self.columns.items():
                target = self.targets.scalars[column]
                scalars[target.name] = values[role].log() if target.sign else values[role]
            return Output(arrays | spectra, features, scalars=scalars, stds=stds)

    def lines(self, atoms: Tensor, batch: Batch) -> Lines:
        sites = atoms.index_select(0, batch["sites"][:, 0])
        values = self.particles(sites).unflatten(1, (2, -1))
        states = ppp.excited_states(self._hamiltonian(atoms, batch), values, batch, *self.active)
        features = self.state(states.pooled + self.descriptors(states.descriptors))
        shift, gain, floor, width, huang_rhys, quantum, prominence, emitting = self.band(features).T
        energies = LOWEST + functional.softplus(states.energies + shift / 4 - LOWEST, beta=4)
        # f = 0.0875 E μ², which singles CI overestimates. Vibrations lend a dark band the floor.
        allowed = 0.05 * energies.detach() * functional.softplus(states.dipoles, beta=100)
        strengths = allowed * (gain / 2).exp() + (floor - 5.5).clamp(max=0).exp()
        vibronic = [_huang_rhys(huang_rhys + 0.3), 0.165 * (0.4 * (quantum / 2).tanh()).exp()]

        hetero, active = batch["numbers"] != 6, batch["absorbing"].nonzero()[:, 0]
        kind = hetero[active, None] * atoms.new_tensor([1, 0])  # 1 for a lone pair's band
        place, strength, spread, notice = self.own_bands(atoms[active]).view(-1, 4, 2).unbind(1)
        place = 1.5 + 7 * (0.4 * place + atoms.new_tensor([0.3, 1.1]) - 0.6 * kind).sigmoid()
        strength = (strength + atoms.new_tensor([-6.5, -5]) - 2.5 * kind).clamp(max=0).exp()
        owners = active.repeat_interleave(2)

        molecule = torch.cat([states.molecule, batch["molecule"][owners]])
        kinds = functional.pad(states.descriptors[:, :4], (1, 0), value=1)
        kinds = torch.block_diag(kinds, atoms.new_ones(len(owners), 1))
        theory = self.theories[batch["source"]][molecule] if "source" in batch else 0 * molecule - 1
        offsets = (self.offsets[theory] * kinds[:, None]).sum(-1) * (theory >= 0)[:, None]
        return Lines(
            molecule,
            (torch.cat([energies, place.flatten()]) + offsets[:, 0]).clamp(min=LOWEST),
            torch.cat([states.presence * strengths, strength.flatten()]) * offsets[:, 1].exp(),
            torch.cat([_width(width), 0.1 + 0.4 * (spread.flatten() / 2).sigmoid()]),
            torch.cat([states.presence, kind.flatten()]),
            2 * torch.cat([prominence, notice.flatten()]),
            features,
            torch.stack(vibronic, 1),
            2 * emitting,
            owners,
        )

    @torch.no_grad()
    def states(self, encoding: Encoding, batch: Batch) -> list[tuple[Tensor, Tensor, Tensor]]:
        """For each molecule, from the red: its bands' maxima in nm, their oscillator strengths, and
        the share of each atom in them [bands, atoms], which is the mean of hole and electron.
        """
        assert encoding.atoms is not None
        atoms, size = encoding.atoms.float(), batch["size"]
        lines, parameters = self.lines(atoms, batch), self._hamiltonian(atoms, batch)
        places = torch.arange(len(atoms), device=size.device)
        places = functional.one_hot(places - (size.cumsum(0) - size)[batch["molecule"]]).float()
        values = places[batch["sites"]].expand(-1, 2, -1)
        shares = ppp.excited_states(parameters, values, batch, *self.active).pooled
        shares = functional.normalize(torch.cat([shares, places[lines.atoms]]), 1)
        order, found = lines.energies.argsort(), []
        for molecule, count in enumerate(size.tolist()):
            own = order[lines.molecule[order] == molecule]
            found.append(
                (bands.EV_NM / lines.energies[own], lines.strengths[own], shares[own, :count])
            )
        return found

    def _hamiltonian(self, atoms: Tensor, batch: Batch) -> ppp.Parameters:
        """Hückel's values in eV, with the encoder's corrections."""
        electrons, coulomb = batch["site_terms"].T
        energy, repulsion = self.site(atoms)[batch["sites"][:, 0]].T
        conjugated = batch["bond_terms"][:, 0] > 0
        bonds, terms = batch["pairs"][conjugated], batch["bond_terms"][conjugated]
        ends = self.ends(atoms).index_select(0, bonds.flatten()).view(-1, 2, 32).sum(1)
        overlap = self.bond(functional.silu(ends + self.bond_terms(terms)))[:, 0]
        return ppp.Parameters(
            energies=energy - 4 * coulomb,
            repulsions=(11 + 2 * coulomb) * (0.5 * (0.2 * repulsion).tanh()).exp(),
            electrons=electrons,
            bonds=bonds,
            resonance=-2.4 * terms[:, 0],
            overlap=1.6 * (0.2 * overlap + 0.51).sigmoid(),
            constants=(2 * self.constants).exp(),
        )

    def _absorption(self, lines: Lines, count: int) -> tuple[Tensor, Tensor]:
        """ε on the bands' axis, and a number in proportion to each band's height."""
        states, (huang_rhys, quantum) = len(lines.features), lines.vibronic.T
        factors, steps, tops = self.bands.progression(huang_rhys, lines.widths[:states] / quantum)
        indices = torch.arange(len(lines.energies), device=steps.device)
        indices = torch.cat([indices[:states].repeat_interleave(bands.QUANTA), indices[states:]])
        others = (0, len(lines.atoms))
        energies, strengths, widths = (each.index_select(0, indices) for each in lines[1:4])
        areas = functional.pad(factors.flatten(), others, value=1) * strengths / energies
        places = energies + functional.pad((steps * quantum[:, None]).flatten(), others)
        curves = self.bands(
            places, bands.EPSILON_EV * areas, widths / energies, lines.molecule[indices], count
        )
        return curves, functional.pad(tops, others, value=1) * lines.strengths / lines.widths

    def _summary(
        self, lines: Lines, choice: Tensor, peak: Tensor, count: int
    ) -> tuple[Tensor, Tensor]:
        """Features of the absorbing and the emitting state, and the latter's ln λ.

        By Kasha's rule it is among the lowest. It has yet to relax.
        """
        states = len(lines.features)
        molecule, energies = lines.molecule[:states], lines.energies[:states]
        brightness = (lines.strengths[:states].detach() + 1e-9).log()
        shares = _softmax_by(lines.emitting + brightness - 6 * energies.detach(), molecule, count)
        energy = sum_by(shares * energies, molecule, count)
        emitter = torch.where(energy > 0, bands.log_wavelength(energy.clamp(min=LOWEST)), peak)
        features = [
            sum_by(w[:, None] * lines.features, molecule, count) for w in (choice[:states], shares)
        ]
        numbers = [4 * (peak.detach() - 6), sum_by(shares * brightness, molecule, count) / 3]
        return torch.cat([*features, torch.stack(numbers, 1)], 1), emitter

    def _emission(self, peaks: Tensor, width: Tensor, huang_rhys: Tensor) -> Tensor:
        """One progression to the red, with a maximum of 1."""
        energies, widths = bands.EV_NM / peaks.exp(), _width(width)
        factors, steps, _ = self.bands.progression(
            _huang_rhys(huang_rhys), widths / EMISSION_QUANTUM
        )
        rows = torch.arange(len(peaks), device=peaks.device).repeat_interleave(bands.QUANTA)
        places = (energies[:, None] - EMISSION_QUANTUM * steps).flatten()
        curves = self.bands(places, factors.flatten(), (widths / energies)[rows], rows, len(peaks))
        return curves / curves.amax(1, keepdim=True)

    def _on_grids(self, arrays: Batch) -> tuple[Batch, Batch]:
        """The spectra and their error bars, which allow for a wrong height and a wrong position."""
        spectra, stds = {}, {}
        for each in self.targets.spectra:
            curves, axis = arrays[f"{each.kind}_curve"], getattr(self, f"{each.kind}_axis")
            unit = getattr(self, f"{each.kind}_unit")
            values = (bands.read(curves, axis) + 1e-6) * unit
            if each.shape_only:
                unit = unit / values.detach().amax(1, keepdim=True)
                values = values / values.amax(1, keepdim=True)
            with torch.no_grad():
                moved = sum(w * (curves.roll(n, 1) - curves).abs() for n, w in SHIFTS.items())
                spread = bands.read(HEIGHT_ERROR * curves + moved, axis)
                stds[each.name] = (spread + LEAST_ERROR[each.kind]) * unit
            spectra[each.name] = values
        return spectra, stds

    def losses(self, predicted: Batch, batch: Batch, objective: Objective) -> Batch:
        blank = torch.full_like(predicted["peak"], math.nan)
        true = dict.fromkeys(self.scalars, blank)
        for role, column in self.columns.items():
            values = batch["scalars"][:, column]
            true[role] = values.exp() if self.targets.scalars[column].sign else values
        own = {role: predicted[f"own_{role}"] for role in self.scalars}
        curves, glow = predicted["absorption_curve"], predicted["emission_curve"]

        terms = {}
        for each in self.targets.spectra:
            measured, axis = batch[each.name], getattr(self, f"{each.kind}_axis")
            given = measured.isfinite().any(1)
            if each.kind == EMISSION:
                terms["emission"] = 0.5 * _where(given, losses.emission, glow, measured, axis=axis)
                maxima = axis[measured.nan_to_num().argmax(1)].exp()
                true["lambda_emission"] = torch.where(given, maxima, true["lambda_emission"])
            else:
                unit, has_scale = self.absorption_unit, batch[f"{each.name}_has_scale"]
                rows = (
                    bands.read(curves, axis),
                    measured / unit,
                    has_scale & (not each.shape_only),
                )
                terms["absorption"] = _where(given, losses.spectrum, *rows)
        rows = (predicted["state_strengths"], predicted["state_counts"], batch["states"])
        terms["states"] = _where(batch["states"][:, 0, 0].isfinite(), losses.states, *rows)

        # A bare maximum is part of a spectrum, if the right band was chosen.
        maxima, peaks = true["lambda_max"].log(), predicted["peak"].detach()
        agreed = (peaks - maxima).abs() < 0.08
        if "source" in batch:
            agreed &= self.theories[batch["source"]] < 0
        choice = _where(maxima.isfinite(), losses.band_choice, predicted["band_choice"], maxima)
        terms["band"] = 5 * choice + 0.3 * _where(agreed, losses.not_the_maximum, curves, peaks)
        absorbing, emitting = batch["widths"].T
        emitted = own["lambda_emission"].detach().log()
        terms["widths"] = 0.3 * _where(
            agreed & (absorbing > 0), losses.width, curves, peaks, absorbing
        )
        terms["widths"] += 0.2 * _where(emitting > 0, losses.width, glow, emitted, emitting)
        terms["corrections"] = 0.02 * predicted["corrections"].square().sum(1)
        for role, loss in _SCALAR_LOSSES.items():
            terms[role] = _where(true[role].isfinite(), loss, own[role], true[role])
        return terms


def _wavelength_loss(own: Tensor, true: Tensor) -> Tensor:
    """About the error over 100 nm, less for outliers."""
    error = functional.smooth_l1_loss(own.log(), true.log(), reduction="none", beta=0.005)
    return true / 100 * 0.1 * (error / 0.1).log1p()


_SCALAR_LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "lambda_max": lambda own, true: 1.2 * _wavelength_loss(own, true),
    "log_epsilon": lambda own, true: 0.5 * (own - true).abs(),
    "lambda_emission": _wavelength_loss,
    "quantum_yield": lambda own, true: (own - true).square() + 0.2 * (own - true).abs(),
}


def _where(
    given: Tensor, loss: Callable[..., Tensor], *arrays: Tensor, axis: Tensor | None = None
) -> Tensor:
    """The loss of the rows that are `given`, and zero for the others."""
    rows, zeros = given.nonzero()[:, 0], torch.zeros(len(given), device=given.device)
    if not len(rows):
        return zeros
    chosen = [each.index_select(0, rows) for each in arrays]
    return zeros.index_add(0, rows, loss(*chosen) if axis is None else loss(*chosen, axis))


def _width(logits: Tensor) -> Tensor:
    return 0.02 + 0.3 * (logits - 0.8).sigmoid()


def _huang_rhys(logits: Tensor) -> Tensor:
    return 0.05 + 2.5 * (logits - 0.8).sigmoid()


def _softmax_by(logits: Tensor, owner: Tensor, count: int) -> Tensor:
    highest = logits.new_full((count,), -1e9).scatter_reduce(0, owner, logits.detach(), "amax")
    weights = (logits - highest[owner]).clamp(min=-40).exp()
    return weights / sum_by(weights, owner, count)[owner]


def _reported(lines: Lines, heights: Tensor, count: int) -> Tensor:
    """The probability that each band is the one given as λmax: mostly a high one, far to the red.

    A UV band under a hundredth of the highest past 230 nm, like an enone's n–π*, is passed over.
    """
    energies, heights = lines.energies.detach(), heights + 1e-9
    highest = heights.new_full((count,), 1e-9)
    highest = highest.scatter_reduce(
        0, lines.molecule, heights * (8 * (5.4 - energies)).sigmoid(), "amax"
    )
    faint = (100 * heights / highest[lines.molecule]).log().clamp(max=0)
    faint = faint * (16 * (energies - 3)).sigmoid()
    logits = heights.log() - 2.5 * energies + lines.prominence + 8 * faint
    return _softmax_by(logits, lines.molecule, count)


def _median_band(probabilities: Tensor) -> Tensor:
    """ln λ of the lines near the median. A plain mean could fall between two bands."""
    axis = bands.axis(probabilities)
    passed = (probabilities.detach().cumsum(1) - 0.5) / (probabilities.detach() + 1e-9)
    median = bands.START + bands.STEP * ((1 - passed).clamp(0, 1).sum(1, keepdim=True) - 0.5)
    weights = probabilities * (-0.5 * ((axis - median) / 0.04).square().clamp(max=30)).exp()
    return bands.START + weights @ (axis - bands.START) / (weights.sum(1) + 1e-12)


def _unit(target: SpectrumTarget) -> np.ndarray:
    """What an ε of 1 is in the target's quantity, at each point."""
    ones = np.ones(len(target.points))
    if target.quantity in (*RELATIVE, None, "per_bin") or target.kind == EMISSION:
        return ones
    return Spectrum(target.grid, ones, "epsilon").to(str(target.quantity)).values
