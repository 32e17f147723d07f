"""Gaussian's output."""

import re
from itertools import takewhile

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError
from specml.io.formats.outputs import jobs
from specml.io.formats.outputs.jobs import last
from specml.spectra import Sticks
from specml.spectra.units import EV_PER_HARTREE

_NUMBER = r"-?\d+\.\d+"
_STATE = re.compile(rf"Excited State +(\d+): +(\S+) +({_NUMBER}) eV.* f= ?({_NUMBER})")


def _rows(text: str, title: str, skip: int) -> list[list[str]]:
    """The numbered rows of the last table with this title."""
    start = jobs.last_start(title, text)
    lines = text[start:].split("\n", 5000)[skip:-1] if start >= 0 else []
    return list(takewhile(lambda row: row and row[0].isdigit(), map(str.split, lines)))


def _job(text: str) -> str:
    return text[max(0, jobs.last_start(r"-\n #", text)) :]


def _solvent(text: str) -> str:
    return last(r"Solvent +: (.+?), Eps", _job(text))


def _structure(text: str) -> Sample:
    atoms = np.array(_rows(text, r" orientation: +\n", 5), float).reshape(-1, 6)
    atoms = atoms[atoms[:, 1] > 0]  # not dummies
    if not len(atoms):
        raise InputError("it holds no geometry")
    frontier = last(
        r"Alpha  occ\. eigenvalues --(.*)\n Alpha virt\. eigenvalues --(.*)", _job(text)
    )
    levels = [re.findall(_NUMBER, line) for line in frontier]
    return Sample(
        numbers=atoms[:, 1].astype(int),
        positions=atoms[:, 3:],
        charge=int(last(r"Charge = +(-?\d+) Multiplicity", text) or 0),
        solvent=_solvent(text),
        columns={"homo": levels[0][-1], "lumo": levels[1][0]} if levels else {},
    )


def _level(text: str, excited: bool) -> str:
    job = _job(text)
    route = job.split("\n --")[0].replace("\n ", "").lower()
    method = last(r"SCF Done: +E\((?:RO(?!3|P|L)|R|U)?(\S+)\)", job)
    method = last(r"\b(eom-?ccsd|mp2)\b", route) or method
    if excited and "eom" not in method:
        method = (
            "cis"
            if re.search(r"\b[ru]?cis\b", route)
            else f"{last(r'tda', route) or 'td'}-{method}"
        )
    return jobs.level(method, last(r"Standard basis: (\S+)", job), _solvent(text))


def _states(before: str, text: str) -> Sticks:
    rows = _STATE.findall(text)
    closed_shell = last(r"Multiplicity = (\d+)", before) == "1"
    rows = [row for row in rows if not (closed_shell and row[1].startswith(("Triplet", "3.0")))]
    numbers, energies, strengths = (
        np.array([(r[0], r[2], r[3]) for r in rows], float).reshape(-1, 3).T
    )
    table = np.array(_rows(_job(before), "transition electric dipole moments", 2), float)
    dipoles = table[numbers.astype(int) - 1, 1:4] if len(table) >= numbers.max(initial=1) else None
    return jobs.excitations(energies / EV_PER_HARTREE, strengths, dipoles)


def _modes(text: str) -> Sticks:
    """High-precision modes are printed twice, and this is the last time."""
    columns = (
        np.array(re.findall(_NUMBER, " ".join(re.findall(rf"\n {label} +-- (.*)", text))), float)
        for label in ("Frequencies", "IR Inten")
    )
    frequencies, intensities = columns
    if not len(frequencies) or len(frequencies) != len(intensities):
        raise InputError("its vibrations have no IR intensities")
    return Sticks(frequencies, intensities, kind="ir")


GAUSSIAN = jobs.Program(
    banner=r"Entering Gaussian System|Gaussian, Inc\.|Entering Link 1",
    finished="Normal termination of Gaussian",
    states=r"Excited State +1:",
    modes=r"Harmonic frequencies \(cm",
    structure=_structure,
    level=_level,
    read_states=_states,
    read_modes=_modes,
)
