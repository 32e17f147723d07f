"""A level of theory. It can be imported without PySCF."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from specml.data.solvents import find_solvent
from specml.errors import InputError, unknown

MAX_EXCITATION = 0.5  # hartree: every excitation up to here is computed
OPTICAL_CONSTANT = 1.78  # water's n², for a solvent given only by its static dielectric constant
LDA, BASIS = "lda,pz", "6-31++g*"


class Continuum(NamedTuple):
    """An implicit solvent."""

    name: str
    static: float  # the dielectric constant that the ground state feels
    optical: float  # n², which vertical excitations feel


@dataclass(frozen=True)
class Method:
    functional: str = LDA
    basis: str = BASIS
    solvent: str = ""  # a name or a dielectric constant, for PySCF's PCM
    ground_state: bool = False  # stop before the excitations
    conformers: int | None = None  # how many to generate for a SMILES; the lowest is computed

    @property
    def is_fast(self) -> bool:
        """Whether the solver in `casida` applies. Its screening is tuned to this level alone."""
        return (self.functional.lower(), self.basis.lower(), self.solvent) == (LDA, BASIS, "")

    def __str__(self) -> str:
        functional = "LDA" if self.functional.lower() == LDA else self.functional.upper()
        where = f"{self.continuum.name} (PCM)" if self.solvent else "vacuum"
        return f"{'' if self.ground_state else 'TD-'}{functional}/{self.basis.upper()} in {where}"

    @property
    def continuum(self) -> Continuum:
        """The solvent, from its dielectric constant, or from PySCF's table or ours."""
        from pyscf.solvent.smd import solvent_db

        name = self.solvent.lower()
        if name.replace(".", "", 1).isdigit() and (static := float(name)) >= 1:
            return Continuum(name, static, min(static, OPTICAL_CONSTANT))
        known = {key.lower(): (row[5], row[0] ** 2) for key, row in solvent_db.items() if key}
        if name in known:
            return Continuum(name, *known[name])
        with suppress(InputError):
            found = find_solvent(self.solvent)
            if found.dielectric_constant and found.refractive_index:
                name = found.name.lower()
                constants = known.get(name, (found.dielectric_constant, found.refractive_index**2))
                return Continuum(name, *constants)
        raise unknown("solvent", self.solvent, known)
