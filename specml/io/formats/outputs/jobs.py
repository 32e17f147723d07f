"""What Gaussian and ORCA outputs have in common: the last states or modes, with their geometry."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError
from specml.spectra import Sticks


@dataclass(frozen=True)
class Program:
    """How to read one program. Each function takes the text up to a result, or from it on."""

    banner: str
    finished: str  # stands at the very end
    states: str  # patterns at which a result starts
    modes: str
    structure: Callable[[str], Sample]  # the last geometry, with charge, solvent and orbitals
    level: Callable[[str, bool], str]  # of the last job, and whether that is for excited states
    read_states: Callable[[str, str], Sticks]
    read_modes: Callable[[str], Sticks]

    def read(self, text: str, targets: bool, vibrations: bool) -> Sample:
        """With `vibrations`, a file that has both kinds gives its modes, and else its
        last result.
        """
        if not targets:
            return self.structure(text)
        if self.finished not in text[-2000:]:
            raise InputError("the job crashed or is still running: it did not terminate normally")
        states, modes = (last_start(pattern, text) for pattern in (self.states, self.modes))
        if max(states, modes) < 0:
            raise InputError("it has neither excited states nor vibrations")
        excited = states > modes and not (vibrations and modes >= 0)
        before = text[: states if excited else modes]
        sample = self.structure(before)
        if modes >= 0 and (not excited or _same_shape(sample, self.structure(text[:modes]))):
            sticks = self.read_modes(text[modes:])
            if (lowest := sticks.positions.min()) < 0:
                raise InputError(f"an imaginary mode of {-lowest:.1f}i cm-1: this is no minimum")
        if _same_shape(sample, final := self.structure(text)):  # orbitals may be printed last
            sample = replace(sample, columns=final.columns | sample.columns)
        if excited:
            sticks = self.read_states(before, text[states:])
        return replace(sample, spectra=(sticks,), level=self.level(before, excited))


def last_start(pattern: str, text: str) -> int:
    return max((match.start() for match in re.finditer(pattern, text)), default=-1)


def last(pattern: str, text: str) -> str:
    found = re.findall(pattern, text)
    return found[-1] if found else ""


def level(method: str, basis: str, solvent: str) -> str:
    return f"{method.upper()}/{basis.upper() or 'GEN'} in {solvent.lower() or 'vacuum'}"


def excitations(energies: np.ndarray, strengths: np.ndarray, dipoles: np.ndarray | None) -> Sticks:
    """From spin-allowed states in hartree. The spectrum is known only up to the highest."""
    if not len(energies):
        raise InputError("it has no spin-allowed states")
    if energies.min() <= 0 or strengths.min() < -1e-3:
        raise InputError("a negative root: the ground state is unstable")
    strengths = strengths.clip(min=0)
    if dipoles is not None:  # f has the more digits, and so fixes their length
        printed = Sticks.from_dipoles(energies, dipoles).strengths
        dipoles = dipoles * np.sqrt(strengths / printed.clip(min=1e-30))[:, None]
    return Sticks(energies, strengths, dipoles, complete_to=float(energies.max()))


def _same_shape(a: Sample, b: Sample) -> bool:
    radii = [np.linalg.norm(x - x.mean(0), axis=1) for x in (a.geometry[1], b.geometry[1])]
    return radii[0].shape == radii[1].shape and np.allclose(radii[0], radii[1], atol=0.01)
