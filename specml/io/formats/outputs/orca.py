"""ORCA's output, in the layouts of versions 5 and 6."""

import re
from itertools import takewhile

import numpy as np

from specml.data.elements import SYMBOLS
from specml.data.sample import Sample
from specml.errors import InputError
from specml.io.formats.outputs import jobs
from specml.io.formats.outputs.jobs import last
from specml.spectra import Sticks
from specml.spectra.units import convert

_METHOD = r"(?i)(?<!\S)(\S*(?:lyp|pbe|b97|tpss|m06|scan|bp86|pw91|ccsd|mp2)\S*|hf|lda)(?!\S)"


def _rows(text: str, skip: int) -> list[str]:
    """The lines of the table at the start of the text."""
    return list(takewhile(lambda line: line.strip(" -"), text.split("\n", 5000)[skip:-1]))


def _solvent(text: str) -> str:
    return last(r"(?i)\n\|[^#\n]*(?:(?:cpcm|smd)\(|smdsolvent +\")([^)\"\n]+)", text)


def _structure(text: str) -> Sample:
    start = text.rfind("CARTESIAN COORDINATES (ANGSTROEM)")
    atoms = [line.split() for line in _rows(text[start:], 2) if line.split()[0] in SYMBOLS]
    if start < 0 or not atoms:
        raise InputError("it holds no geometry")
    orbitals = text[max(start, text.rfind("\nORBITAL ENERGIES")) :]
    frontier = re.search(r" [12]\.0000 +(\S+) .*\n +\d+ +0\.0000 +(\S+)", orbitals)
    return Sample(
        numbers=np.array([SYMBOLS.index(atom[0]) for atom in atoms]),
        positions=np.array([atom[1:4] for atom in atoms], float),
        charge=int(last(r"Total Charge +Charge +\.+ +(-?\d+)", text) or 0),
        solvent=_solvent(text),
        columns={"homo": frontier[1], "lumo": frontier[2]} if frontier else {},
    )


def _level(text: str, excited: bool) -> str:
    job = max(0, int(last(r"JOB NUMBER +(\d+)", text) or 1) - 1)
    echo = re.split(r"(?i)\$new_job", "\n".join(re.findall(r"\n\| *\d+>([^#\n]*)", text)))
    keywords = " ".join(re.findall(r"!(.*)", echo[min(job, len(echo) - 1)]))
    method = last(_METHOD, keywords) or last(r"Exchange Functional .* (\S+)", text) or "hf"
    if excited:
        full = last(r"Tamm-Dancoff approximation +\.+ (\w+)", text) != "operative"
        method = f"{'td' if full else 'tda'}-{method}"
    return jobs.level(method, last(r"utilizes the basis: *(\S+)", text), _solvent(text))


def _states(before: str, text: str) -> Sticks:
    """Each row ends in cm⁻¹, nm, f, the dipole's square and the dipole."""
    rows = []
    for line in _rows(text, 5):
        spins = re.findall(r"\d+-(\d+)", line.split(".")[0])
        if "forbidden" not in line and len(set(spins)) < 2:
            rows.append(line.split()[-7:])
    table = np.array(rows, float).reshape(-1, 7)
    return jobs.excitations(convert(table[:, 0], "cm-1", "hartree"), table[:, 2], table[:, 4:])


def _modes(text: str) -> Sticks:
    """The table of intensities leaves out imaginary modes, so they come from that of
    frequencies.
    """
    imaginary = np.array(re.findall(r"\d+: +(-\d+\.\d+) cm\*\*-1", text), float)
    start = text.find("\nIR SPECTRUM\n")
    if start < 0 or "km/mol" not in text[start : start + 300]:
        raise InputError("its vibrations have no IR intensities in km/mol")
    table = np.array([line.split()[1:4] for line in _rows(text[start:], 7)], float)
    scale = float(last(r"Scaling factor for frequencies = +(\S+)", text) or 1)
    frequencies = np.append(imaginary, table[:, 0]) / scale
    return Sticks(frequencies, np.append(0 * imaginary, table[:, 2]), kind="ir")


ORCA = jobs.Program(
    banner=r"\* O   R   C   A \*",
    finished="ORCA TERMINATED NORMALLY",
    states=r"  ABSORPTION SPECTRUM VIA TRANSITION ELECTRIC DIPOLE MOMENTS",  # not "SOC CORRECTED …"
    modes=r"\nVIBRATIONAL FREQUENCIES\n",
    structure=_structure,
    level=_level,
    read_states=_states,
    read_modes=_modes,
)
