"""One molecule, with everything that is known about it."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from specml.data.density import FittedDensity, Volume
from specml.errors import InputError
from specml.spectra import Spectrum, Sticks
from specml.spectra.kinds import ABSORPTION
from specml.spectra.units import EV_PER_HARTREE

DERIVED_SCALARS = ("lowest_excitation", "optical_gap", "homo_lumo_gap", "ionisation_threshold")
MAX_BOX_ATOMS = 10_000_000
BRIGHT = 0.01  # the oscillator strength from which a state sets the optical gap
FORCE_FIELD = "force field"  # in the `geometry` column
WAVELENGTH_NAME = r"(lambda|λ|l).?(max|abs)|wavelength|(?<![a-z])nm\b"  # a column, in lower case
FREE_ENERGY = "free_energy_hartree"  # a column
MEASURED_FILE = "measured file"  # the column of a spectrum that awaits its molecule
MEASURED = "measured"  # as the level of theory
MISSING = ("", "nan", "na", "n/a", "#n/a", "none", "null", "-", "–")

Features = dict[str, np.ndarray]


@dataclass(frozen=True)
class Facts:
    """What splits and domain checks need to know, worked out once by `chemistry.identify`."""

    skeleton: str  # the bond graph: equal for conformers, stereoisomers and resonance forms
    scaffold: str
    elements: list[int]
    atoms: int
    heavy_atoms: int
    fragments: int
    radical: bool
    environments: str = ""  # as in `environments.describe`; empty for a periodic box
    conjugation: int = 0  # atoms in the largest conjugated system

    @property
    def connectivity(self) -> str:
        return bracketed(self.skeleton)

    @property
    def formula(self) -> Counter[str]:
        return Counter(re.findall(r"[A-Z][a-z]?", self.skeleton))


@dataclass(frozen=True, eq=False)
class Sample:
    id: str = ""
    place: str = ""  # the file and row, for messages
    error: str = ""  # why the sample cannot be used
    set_aside: bool = False  # the error is of a kind that every batch of files has a few of
    notes: tuple[str, ...] = ()  # what was done to it that the user should know

    smiles: str = ""
    numbers: np.ndarray | None = None  # [atoms]
    positions: np.ndarray | None = None  # [atoms, 3], Å
    isotopes: np.ndarray | None = None  # [atoms], mass numbers or 0, until the SMILES has them
    cell: np.ndarray | None = None  # [3, 3], Å, if periodic
    charge: int = 0
    solvent: str = ""
    level: str = ""  # of theory
    facts: Facts | None = None

    split: str = ""
    fold: int | None = None
    columns: dict[str, str] = field(default_factory=dict)  # the user's own, as typed

    spectra: tuple[Sticks | Spectrum, ...] = ()  # each of its own kind
    baseline: Spectrum | None = None  # a cheaper spectrum, to learn the difference from
    sites: dict[str, np.ndarray] = field(default_factory=dict)  # values [sites], by name
    pair_energies: np.ndarray | None = None  # [pairs, 3]: donor and acceptor from 0, and mHartree
    orbital_energies: np.ndarray | None = None  # hartree, from the lowest valence orbital up
    density: Volume | FittedDensity | None = None
    features: Mapping[str, Features] = field(default_factory=dict)  # by representation

    def __repr__(self) -> str:
        parts = [repr(text[:80]) for text in (self.id, self.smiles) if text]
        if self.numbers is not None:
            parts.append(f"{len(self.numbers):,} atoms")
        parts += map(repr, self.spectra)
        if self.error:
            parts.append(f"error={self.error[:200]!r}")
        return f"Sample({', '.join(parts)})"

    def _repr_html_(self) -> str:
        from specml.data.display import html_table, sample_row

        return html_table(repr(self), [sample_row(self)])

    @property
    def known(self) -> Facts:
        assert self.facts, "readers identify every sample that has no error"
        return self.facts

    @property
    def geometry(self) -> tuple[np.ndarray, np.ndarray]:
        """Atomic numbers and positions: the given ones, or else a conformer of the SMILES."""
        if self.numbers is not None and self.positions is not None:
            return self.numbers, self.positions
        return self.with_geometry().geometry

    @property
    def sticks(self) -> Sticks | None:
        """The first of its spectra that are unbroadened."""
        return next((each for each in self.spectra if isinstance(each, Sticks)), None)

    @property
    def spectrum(self) -> Spectrum | None:
        """The first of its spectra that are on a grid."""
        return next((each for each in self.spectra if isinstance(each, Spectrum)), None)

    @property
    def states(self) -> Sticks | None:
        """Its computed excitations from the ground state."""
        found = self.of_kind(ABSORPTION)
        return found if isinstance(found, Sticks) else None

    def of_kind(self, kind: str | None) -> Sticks | Spectrum | None:
        """Its spectrum of this kind, or with None its first."""
        return next((each for each in self.spectra if kind in (None, each.kind)), None)

    def curve(self, kind: str | None = None) -> Spectrum | None:
        """Like `of_kind`, with sticks broadened by their default line shape."""
        found = self.of_kind(kind)
        return found.broaden() if isinstance(found, Sticks) else found

    def with_spectra(self, *spectra: Sticks | Spectrum | None) -> "Sample":
        """With these added, each in place of any of its kind."""
        by_kind = {each.kind: each for each in (*self.spectra, *spectra) if each}
        return replace(self, spectra=tuple(by_kind.values()))

    @property
    def where(self) -> str:
        return f"{self.place} ({self.id})" if self.place and self.id else self.place or self.id

    @property
    def title(self) -> str:
        """The name, or the SMILES where the id is only a number."""
        return self.smiles if self.id.isdigit() and self.smiles else self.id

    def own_columns(self) -> dict[str, str]:
        """The user's columns as they go back into a table, beside the id and SMILES."""
        fields = {"split": self.split, "solvent": self.solvent, "level": self.level}
        fields["fold"] = "" if self.fold is None else str(self.fold)
        return {name: text for name, text in fields.items() if text} | self.columns

    @property
    def may_be_salt(self) -> bool:
        """Whether its SMILES has several fragments, or a metal that may be drawn with a bond."""
        return bool(re.search(r"\.|\[(Li|Na|K|Rb|Cs|Mg|Ca|Sr|Ba)", self.smiles))

    @property
    def generated(self) -> bool:
        """Whether the coordinates are those that `with_geometry` made, and not the user's."""
        return self.positions is not None and self.columns.get("geometry") == FORCE_FIELD

    def with_geometry(self, conformers: int | None = None, force_field: str = "mmff") -> "Sample":
        """The sample with coordinates. Generated ones are the lowest of `conformers` tries."""
        if self.positions is not None:
            return self
        from specml.data.conformers import CONFORMERS, embed

        numbers, positions = embed(self.smiles, conformers or CONFORMERS, force_field)
        columns = self.columns | {"geometry": FORCE_FIELD}
        return replace(self, numbers=numbers, positions=positions, columns=columns)

    def as_typed(self) -> "Sample":
        """The sample as if only its SMILES had been given."""
        return replace(self, numbers=None, positions=None, isotopes=None, density=None, features={})

    def failed(self, cause: object) -> "Sample":
        return replace(self, error=self.error or str(cause))

    def rejected(self, cause: object) -> "Sample":
        """Failed in a way that is listed, but does not stop the reading of other files."""
        return replace(self.failed(cause), set_aside=True)

    def scalar(self, name: str) -> float:
        """A numeric column, or one of `DERIVED_SCALARS` in eV. NaN where it is missing."""
        text = next((v for key, v in self.columns.items() if plain(key) == plain(name)), None)
        return self._derived(name) if text is None else parse_number(text, name)

    def _derived(self, name: str) -> float:
        hartree = math.nan
        if name in ("homo_lumo_gap", "ionisation_threshold"):
            homo = self.scalar("homo")
            if abs(homo) > 2:
                raise InputError(f"homo is {homo:g}, but the homo and lumo columns are in hartree")
            hartree = self.scalar("lumo") - homo if name == "homo_lumo_gap" else -homo
        elif name in DERIVED_SCALARS and (states := self.states):
            counted = states.strengths >= (BRIGHT if name == "optical_gap" else 0)
            hartree = float(states.positions[counted].min()) if counted.any() else math.nan
        return hartree * EV_PER_HARTREE


def bracketed(skeleton: str) -> str:
    """The skeleton as a SMILES that implies no further hydrogens."""
    return re.sub(r"\[(\w+)]|([A-Z][a-z]?)", r"[\1\2]", skeleton)


def plain(name: str) -> str:
    """A column's name, whatever its letter case, and with spaces as underscores."""
    return name.lower().replace(" ", "_")


def parse_number(text: str, column: str) -> float:
    """A cell as a finite number, or NaN if it is blank."""
    if text.strip().lower() in MISSING:
        return math.nan
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        hint = " (a comma could mark decimals or thousands: use a point)" if "," in text else ""
        raise InputError(f"{column} is {text!r}, which is not a number{hint}") from None
    if math.isinf(value):
        raise InputError(f"{column} is infinite")
    return value
