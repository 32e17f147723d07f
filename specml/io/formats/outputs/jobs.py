"""What Gaussian and ORCA outputs have in common: steps, each with a geometry, states or modes."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from specml.data.sample import FREE_ENERGY, Sample
from specml.errors import InputError
from specml.spectra import Sticks
from specml.spectra.kinds import ABSORPTION, EMISSION, IR, RAMAN

UNKNOWN = "unknown"
TOTAL_ENERGY = "total_energy_hartree"  # a column


class Step(NamedTuple):
    """One calculation of a job."""

    route: str  # its input, in lower case
    text: str  # its output


@dataclass(frozen=True)
class Program:
    """How to read one program. The first fields are patterns."""

    banner: str
    finished: str
    resumed: str  # shows that a step after the first began
    optimised: str
    states: str
    modes: str
    free_energy: str
    steps: Callable[[str], list[Step]]
    structure: Callable[[Step], Sample]  # the last geometry, with its conditions and energies
    level: Callable[[Step, bool], str]  # of its excited states, or else of its ground state
    read_states: Callable[[Step, int, bool], Sticks]  # from an offset, and whether they emit
    read_modes: Callable[[Step, int], tuple[Sticks, ...]]

    def last_structure(self, text: str) -> Sample:
        first, *later = self.steps(text)
        for step in reversed(later):
            with suppress(InputError):
                return self.structure(step)
        return self.structure(first)

    def read(self, text: str, kind: str | None) -> Sample:
        """The last result of each kind. The one asked for, or else the ground state's last,
        comes first and gives the sample its geometry and level.
        """
        end = text.rfind(self.finished)
        if end < 0 or re.search(f"{self.resumed}|{self.banner}", text[end:]):
            what = "a later step of the job" if end >= 0 or len(self.steps(text)) > 1 else "the job"
            raise InputError(f"{what} crashed or is still running: it did not terminate normally")
        if "The optimization did not converge" in text:  # and yet ORCA terminates normally
            raise InputError("its optimisation did not converge")
        results = self._results(self.steps(text))
        if not results:
            raise InputError("it has neither excited states nor vibrations")
        asked = IR if kind == RAMAN else kind
        order = list(reversed(results))
        order.sort(key=lambda name: (name != asked, name == EMISSION))
        sample = results[order[0]]
        for name in order[1:]:
            sample = _merged(sample, results[name], name)
        if sample.error:
            raise InputError(sample.error)
        return replace(sample, spectra=tuple(sorted(sample.spectra, key=lambda s: s.kind != kind)))

    def _results(self, steps: list[Step]) -> dict[str, Sample]:
        """By kind, the latest last. Raman activities go with the infrared intensities."""
        results: dict[str, Sample] = {}
        excited_minimum = None
        for step in steps:
            first_states = re.search(self.states, step.text)
            if (optimised := last_start(self.optimised, step.text)) >= 0:
                excited = first_states and first_states.start() < optimised
                excited_minimum = self.structure(step) if excited else None
            modes = last_start(self.modes, step.text)
            excited_modes = first_states and first_states.start() < modes and "freq" in step.route
            if modes >= 0 and not excited_modes:
                results.pop(IR, None)
                results[IR] = self._result(step, modes, IR)
            if first_states:
                emits = excited_minimum and _same_shape(excited_minimum, self.structure(step))
                kind = EMISSION if emits else ABSORPTION
                sample = self._result(step, last_start(self.states, step.text), kind)
                if excited_modes:
                    sample = _noted(sample, "left out the vibrations, of an excited state")
                results.pop(kind, None)
                results[kind] = sample
        return results

    def _result(self, step: Step, start: int, kind: str) -> Sample:
        sample = self.structure(Step(step.route, step.text[:start]))
        if _same_shape(sample, final := self.structure(step)):  # some values are printed last
            sample = replace(final, positions=sample.positions)
        sample = replace(sample, level=self.level(step, kind != IR))
        try:
            if kind != IR:
                return sample.with_spectra(self.read_states(step, start, kind == EMISSION))
            if free := last(self.free_energy, step.text):
                sample = replace(sample, columns=sample.columns | {FREE_ENERGY: free})
            return sample.with_spectra(*self.read_modes(step, start))
        except InputError as error:
            return sample.failed(error)


def _merged(sample: Sample, other: Sample, kind: str) -> Sample:
    """With another step's spectra, if they are of the same geometry. Emission has its own."""
    same = np.array_equal(sample.geometry[0], other.geometry[0]) and sample.charge == other.charge
    if not (same and (kind == EMISSION or _same_shape(sample, other))):
        return _noted(sample, f"left out the {kind} spectrum, of another geometry or charge")
    if other.error:
        return _noted(sample, other.error) if kind == EMISSION else sample.failed(other.error)
    source = "" if other.level == sample.level else other.level
    spectra = [replace(each, source=source) for each in other.spectra if isinstance(each, Sticks)]
    if not np.allclose(sample.geometry[1], other.geometry[1], atol=0.01):  # other axes
        spectra = [replace(each, dipoles=None) for each in spectra]
    if kind == IR:  # its step has the free energy and the masses
        sample = replace(sample, columns=other.columns | sample.columns, isotopes=other.isotopes)
    return sample.with_spectra(*spectra)


def _noted(sample: Sample, note: str) -> Sample:
    return replace(sample, notes=(*sample.notes, note))


def _same_shape(a: Sample, b: Sample) -> bool:
    radii = [np.linalg.norm(x - x.mean(0), axis=1) for x in (a.geometry[1], b.geometry[1])]
    return radii[0].shape == radii[1].shape and np.allclose(radii[0], radii[1], atol=0.01)


def last_start(pattern: str, text: str) -> int:
    return max((match.start() for match in re.finditer(pattern, text)), default=-1)


def last(pattern: str, text: str) -> str:
    found = re.findall(pattern, text)
    return found[-1] if found else ""


def dielectric(constant: str) -> str:
    """A solvent that is known only by its dielectric constant."""
    return f"ε = {float(constant):g}"


def level(method: str, basis: str, solvent: str) -> str:
    medium = f"a solvent of {solvent}" if solvent.startswith("ε") else solvent.lower() or "vacuum"
    return f"{method.upper()}/{basis.upper() or 'GEN'} in {medium}" if method else UNKNOWN


def energies(total: float | None, homo: str = "", lumo: str = "") -> dict[str, str]:
    columns = {"homo": homo, "lumo": lumo, TOTAL_ENERGY: "" if total is None else f"{total:.9f}"}
    return {name: text for name, text in columns.items() if text}


def excitations(
    energies: np.ndarray, strengths: np.ndarray, dipoles: np.ndarray | None, emits: bool
) -> Sticks:
    """From spin-allowed states in hartree. Absorption is known only up to the highest."""
    if not len(energies):
        subject = "its optimised excited state is not" if emits else "none of its states is"
        raise InputError(f"{subject} spin-allowed")
    if energies.min() <= 0 or strengths.min() < -1e-3:
        raise InputError("a negative root: the ground state is unstable")
    strengths = strengths.clip(min=0)
    if dipoles is not None:  # f has more digits than the dipoles, so it sets their length
        printed = Sticks.from_dipoles(energies, dipoles).strengths
        dipoles = dipoles * np.sqrt(strengths / printed.clip(min=1e-30))[:, None]
    if emits:
        return Sticks(energies, strengths, dipoles, EMISSION)
    return Sticks(energies, strengths, dipoles, complete_to=float(energies.max()))


def vibrations(frequencies: np.ndarray, ir: np.ndarray, raman: np.ndarray) -> tuple[Sticks, ...]:
    if not len(frequencies):
        raise InputError("it has no vibrations")
    if (lowest := frequencies.min()) < 0:
        raise InputError(f"an imaginary mode of {-lowest:.1f}i cm-1: this is no minimum")
    if len(ir) != len(frequencies):
        raise InputError("its vibrations have no IR intensities")
    found = {IR: ir, RAMAN: raman} if len(raman) == len(ir) else {IR: ir}
    return tuple(Sticks(frequencies, strengths, kind=kind) for kind, strengths in found.items())
