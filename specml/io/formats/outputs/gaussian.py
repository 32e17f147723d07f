"""Gaussian's output."""

import re
from itertools import takewhile

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError
from specml.io.atom_labels import isotopes
from specml.io.formats.outputs import jobs
from specml.io.formats.outputs.jobs import Step, last
from specml.spectra import Sticks
from specml.spectra.units import EV_PER_HARTREE

_NUMBER = r"-?\d*\.\d+"
_STATE = re.compile(rf"Excited State +(\d+): +(\S+) +({_NUMBER}) eV.* f= ?({_NUMBER})")
# Methods that start from an SCF, whose own line then names only Hartree–Fock.
_BEYOND_SCF = re.compile(
    r"(?<![^\s#/])(?:ro|r|u)?(eom(?:-?ccsd)?|sac-?ci|mp[2-5]|ccs?d|qcisd|cisd?|cid|bd|cas(?:scf)?)"
    r"\b(?:[=(,]+(t|s?dq|full)\b)?"
)
_SCF = r"SCF Done: +E\(\S+\) = +(\S+)"
_ENERGY = (  # of every method, the highest last
    r"(?:SCF Done: +E\(\S+\) =|EUMP[23] ?=|UMP4\(\w+\)=| MP5 =|converged\. E\(C\w+\)="
    r"|\n (?:CCSD|QCISD)\(T\)=|E2\(\S+\) = .* E\(\S+\) =|extrapolated energy =) +(-?\d*\.[-+DE\d]+)"
)


def _rows(text: str, title: str, skip: int) -> list[list[str]]:
    """The numbered rows of the last table with this title."""
    start = jobs.last_start(title, text)
    lines = text[start:].split("\n", 5000)[skip:-1] if start >= 0 else []
    return list(takewhile(lambda row: row and row[0].isdigit(), map(str.split, lines)))


def _steps(text: str) -> list[Step]:
    parts = re.split(r"--\n (?=#)", text)[1:] or [f"\n --{text}"]
    return [Step(part.split("\n --", 1)[0].replace("\n ", "").lower(), part) for part in parts]


def _solvent(step: Step) -> str:
    found = re.findall(rf"Solvent +: (.+?),\s+Eps *= *({_NUMBER})", step.text)
    if found:  # a solvent that is given by its constants keeps the default name, Water
        name, constant = found[-1]
        renamed = name == "Generic" or (name == "Water" and abs(float(constant) - 78.37) > 0.1)
        return jobs.dielectric(constant) if renamed else name
    if not re.search(r"scrf(?!=check)", step.route):
        return ""
    constant = last(rf"Dielectric constant of solvent = +({_NUMBER})", step.text)
    name = last(r"solvent ?= ?(?!generic)([^\s,)]+)", step.route)
    return name or (jobs.dielectric(constant) if constant else f"an {jobs.UNKNOWN} solvent")


def _structure(step: Step) -> Sample:
    text = step.text
    rows = _rows(text, r"(?:Input|Standard|Matrix) orientation: *\n", 5)
    atoms = np.array([[row[1], *row[-3:]] for row in rows], float).reshape(-1, 4)
    atoms = atoms[atoms[:, 0] > 0]  # not dummies
    if not len(atoms):
        raise InputError("it holds no geometry")
    frontier = last(r"Alpha  occ\. eigenvalues --(.*)\n Alpha virt\. eigenvalues --(.*)", text)
    levels = [re.findall(_NUMBER, line) or [""] for line in frontier or ("", "")]
    # CIS may print an MP2 energy on the way, though its ground state is Hartree–Fock.
    total = last(_SCF if re.search(r"cis\b", step.route) else _ENERGY, text).replace("D", "e")
    numbers, masses = atoms[:, 0].astype(int), re.findall(r"number +\d+ and mass +(\S+)", text)
    masses = masses[-len(numbers) :]
    return Sample(
        numbers=numbers,
        isotopes=isotopes(numbers, np.array(masses, float)),
        positions=atoms[:, 1:],
        charge=int(last(r"Charge = +(-?\d+) Multiplicity", text) or 0),
        solvent=_solvent(step),
        columns=jobs.energies(float(total) if total else None, levels[0][-1], levels[1][0]),
    )


def _level(step: Step, excited: bool) -> str:
    method = last(r"SCF Done: +E\((?:RO(?!3|P|L)|R|U)?(\S+)\)", step.text)
    if layers := last(r"oniom=?(\(\S+\))", step.route):
        method = f"oniom{layers}"
    elif found := _BEYOND_SCF.search(step.route):
        name = "eom-ccsd" if "eom" in found[1] else found[1]
        method = f"{name}({found[2]})" if found[2] else name
    elif excited and method and "INDO" not in method:
        method = f"{last(r'tda', step.route) or 'td'}-{method}"
    basis = last(r"Standard basis: (\S+)", step.text) or last(r"[a-z)]/(\S+)", step.route)
    return jobs.level(method, basis, _solvent(step))


def _states(step: Step, start: int, emits: bool) -> Sticks:
    rows = _STATE.findall(step.text, start)
    if emits:
        rows = [row for row in rows if row[0] == (last(r"root ?= ?(\d+)", step.route) or "1")]
    closed_shell = last(r"Multiplicity = (\d+)", step.text) == "1"
    rows = [row for row in rows if not (closed_shell and row[1].startswith(("Triplet", "3.0")))]
    numbers, energies, strengths = (
        np.array([(r[0], r[2], r[3]) for r in rows], float).reshape(-1, 3).T
    )
    table = np.array(_rows(step.text[:start], "transition electric dipole moments", 2), float)
    dipoles = table[numbers.astype(int) - 1, 1:4] if len(table) >= numbers.max(initial=1) else None
    return jobs.excitations(energies / EV_PER_HARTREE, strengths, dipoles, emits)


def _modes(step: Step, start: int) -> tuple[Sticks, ...]:
    """High-precision modes are printed twice, and `start` is at the second time."""
    text = step.text[start:].split("- Thermochemistry -")[0]
    columns = (
        np.array(re.findall(_NUMBER, " ".join(re.findall(rf"\n {label} +-- (.*)", text))), float)
        for label in ("Frequencies", "IR Inten", "Raman Activ")
    )
    return jobs.vibrations(*columns)


GAUSSIAN = jobs.Program(
    banner=r"Entering Gaussian System|Gaussian, Inc\.|Entering Link 1",
    finished="Normal termination of Gaussian",
    resumed=r"Link1: |Initial command|\(Enter |Error termination|--\n #",
    optimised="Stationary point found",
    states=r"Excited State +1:",
    modes=r"Harmonic frequencies \(cm",
    free_energy=r"Sum of electronic and thermal Free Energies= +(\S+)",
    steps=_steps,
    structure=_structure,
    level=_level,
    read_states=_states,
    read_modes=_modes,
)
