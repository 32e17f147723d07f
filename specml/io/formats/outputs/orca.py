"""ORCA's output, in the layouts of versions 5 and 6."""

import re

import numpy as np

from specml.data.elements import SYMBOLS
from specml.data.sample import Sample
from specml.errors import InputError
from specml.io.atom_labels import isotopes
from specml.io.formats.outputs import jobs
from specml.io.formats.outputs.jobs import Step, last
from specml.spectra import Sticks
from specml.spectra.units import convert

_BANNER = r"\* O   R   C   A \*"
_STATES = r"  ABSORPTION SPECTRUM VIA TRANSITION ELECTRIC DIPOLE MOMENTS"  # not "SOC CORRECTED …"
_BASIS = r"utilizes the basis: *(\S+)"
# Parts of keywords. One with a slash, such as def2-SVP/C, names a basis.
_FUNCTIONAL = "lyp|pbe|b97|tpss|m06|scan|p86|pw91|b95"
_OTHER_METHOD = (
    "cc[2s]|mp[23]|adc|cisd|cepa|cpf|casscf|caspt|nevpt|mrci|hf-3c|xtb|am1|pm3|mndo|z?indo"
)


def _rows(text: str, start: int, row: str) -> list[str]:
    """The first run of lines after `start` that begin as `row` does, if it follows closely."""
    table = re.compile(rf"(?:.*\n){{1,8}}?((?: *{row}.*\n)+)").match(text, start)
    return table[1].splitlines() if table and start >= 0 else []


def _echo(text: str) -> str:
    return "\n".join(re.findall(r"\n\| *\d+>([^#\n]*)", text)).lower()


def _steps(text: str) -> list[Step]:
    """A step echoes its own input, or else the run began with the input and bases of them all."""
    steps = []
    for run in re.split(_BANNER, text)[1:]:
        head, *parts = re.split(r"(?:JOB NUMBER|COMPOUND JOB) +\d+", run)
        routes = re.split(r"\$new_job|step_end", _echo(head))
        bases = "".join(f"{match[0]}\n" for match in re.finditer(_BASIS, head))
        for number, part in enumerate(parts or [head]):
            steps.append(Step(_echo(part) or routes[min(number, len(routes) - 1)], bases + part))
    return steps


def _solvent(step: Step) -> str:
    name = last(r"(?:(?:cpcmc?|smd|alpb|cosmo)\(|solvent +\")([^)\"\n]+)", step.route)
    name = name or last(r"\nSolvent: +\.+ (?!CUSTOM)(.*\S)", step.text).lower()
    constant = last(r"\n +Epsilon +\.+ +(\d+\.\d+)", step.text)
    return jobs.dielectric(constant) if constant and (not name or "epsilon" in step.route) else name


def _total_energy(text: str) -> float | None:
    """Of the ground state. With excited states, ORCA's final energy may be that of one of them."""
    final = last(r"FINAL SINGLE POINT ENERGY +(\S+)", text)
    if re.search(_STATES, text):
        excitation = last(r"DE\(CIS\) = +(\S+)", text)
        correlated = last(r"\n(?:E\(TOT\) +\.+| ?MP2 TOTAL ENERGY:) +(\S+)", text)
        if final and excitation and not correlated:
            return float(final) - float(excitation)
        final = correlated
    return float(final) if final else None


def _structure(step: Step) -> Sample:
    text = step.text
    start = text.rfind("CARTESIAN COORDINATES (ANGSTROEM)")
    atoms = [line.split() for line in _rows(text, start, r"\S+ +-?\d+\.")]
    if not (atoms := [atom for atom in atoms if atom[0] in SYMBOLS]):
        raise InputError("it holds no geometry")
    orbitals = text[max(start, text.rfind("\nORBITAL ENERGIES")) :]
    frontier = re.search(r" [12]\.0000 +(\S+) .*\n +\d+ +0\.0000 +(\S+)", orbitals)
    numbers = np.array([SYMBOLS.index(atom[0]) for atom in atoms])
    table = _rows(text, text.find("CARTESIAN COORDINATES (A.U.)", start), r"\d")
    return Sample(
        numbers=numbers,
        isotopes=isotopes(numbers, np.array([line.split()[-4] for line in table], float)),
        positions=np.array([atom[1:4] for atom in atoms], float),
        charge=int(last(r"Total Charge +Charge +\.+ +(-?\d+)", text) or 0),
        solvent=_solvent(step),
        columns=jobs.energies(_total_energy(text[start:]), *frontier.groups() if frontier else ()),
    )


def _method(step: Step, keywords: str) -> str:
    """What the input names, or else what the output says. It is empty if neither does."""

    def keyword(part: str) -> str:
        return last(rf"(?<!\S)([^\s/]*(?:{part})[^\s/]*(?:/s)?)(?!\S)", keywords)

    block = re.findall(r"(?<![\w(])(?:functional|exchange|correlation) +\"?([\w-]+)", step.route)
    functional = "+".join(block) or last(r"libxc\((\S+)\)", keywords) or keyword(_FUNCTIONAL)
    if named := functional or keyword(_OTHER_METHOD) or last(r"% *(casscf|rocis)", step.route):
        return named.replace("adc2", "adc(2)")
    hamiltonian = step.text[step.text.rfind("\nHamiltonian:") :][:2000]
    if "Hartree-Fock(" in hamiltonian:
        return "" if re.search(r"% *(mdci|mp2|autoci|mrci)", step.route) else "hf"
    parts = re.findall(r"Functional +(?:name|Exchange|Correlation) +\.+ +(\S+)", hamiltonian)
    exact = last(r"Fraction HF Exchange.* (\S+)", hamiltonian)
    return "+".join([*parts, f"{float(exact):g}hf"] if parts and exact else parts)


def _level(step: Step, excited: bool) -> str:
    keywords = " ".join(re.findall(r"!(.*)", step.route))
    method = _method(step, keywords)
    tda = last(r"Tamm-Dancoff approximation +\.+ (\w+)", step.text)
    if method and excited and tda and "indo" not in method:
        method = f"{'tda' if tda == 'operative' else 'td'}-{method}".replace("tda-hf", "cis")
    bases = re.findall(_BASIS, step.text) or [""]
    basis = next((name for name in bases if name.lower() in keywords.split()), bases[-1])
    return jobs.level(method, basis, _solvent(step))


def _states(step: Step, start: int, emits: bool) -> Sticks:
    """Each row ends in cm⁻¹, nm, f, the dipole's square and the dipole. Where there are right,
    left and left–right tables, `start` is at the last, which is the one to compare with experiment.
    """
    rows = []
    for line in _rows(step.text, start, r"\d"):
        spins = re.findall(r"\d+-(\d+)", line.split(".")[0])
        if "forbidden" not in line and len(set(spins)) < 2:
            rows.append(line.split()[-7:])
    if emits:
        root = (
            last(r"DE\(CIS\) = .*\((.*)\)", step.text) or last(r"iroot +(\d+)", step.route) or "1"
        )
        rows = [] if "Triplet" in root else rows[int(root.split()[-1]) - 1 :][:1]
    table = np.array(rows, float).reshape(-1, 7)
    energies = convert(table[:, 0], "cm-1", "hartree")
    return jobs.excitations(energies, table[:, 2], table[:, 4:], emits)


def _modes(step: Step, start: int) -> tuple[Sticks, ...]:
    text = step.text[start:]

    def column(title: str, index: int) -> np.ndarray:
        rows = _rows(text, text.find(f"\n{title} SPECTRUM"), r"\d+:")
        return np.array([line.split()[index] for line in rows], float)

    if "\nIR SPECTRUM" not in text or "km/mol" not in text:
        raise InputError("its vibrations have no IR intensities in km/mol")
    # The tables of intensities leave out imaginary modes.
    imaginary = np.array(re.findall(r"\d+: +(-\d+\.\d+) cm\*\*-1", text), float)
    scale = float(last(r"Scaling factor for frequencies = +(\S+)", text) or 1)
    frequencies = np.append(imaginary, column("IR", 1)) / scale
    return jobs.vibrations(frequencies, column("IR", 3), column("RAMAN", 2))


ORCA = jobs.Program(
    banner=_BANNER,
    finished="ORCA TERMINATED NORMALLY",
    resumed="error termination",
    optimised="THE OPTIMIZATION HAS CONVERGED",
    states=_STATES,
    modes=r"\nVIBRATIONAL FREQUENCIES\n",
    free_energy=r"Final Gibbs free en\w+ +\.+ +(\S+)",
    steps=_steps,
    structure=_structure,
    level=_level,
    read_states=_states,
    read_modes=_modes,
)
