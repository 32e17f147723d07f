"""A level of theory."""

from contextlib import suppress
from dataclasses import dataclass

from specml.data.sample import Sample
from specml.data.solvents import find_solvent
from specml.errors import InputError, unknown

HIGHEST = 0.5  # hartree: every excitation up to here is computed
OPTICAL = 1.78  # water's, for a solvent of which only the static constant is given
LDA, BASIS = "lda,pz", "6-31++g*"


@dataclass(frozen=True)
class Method:
    functional: str = LDA
    basis: str = BASIS
    solvent: str = ""  # a name or a dielectric constant, for PySCF's PCM
    ground_state: bool = False  # stop before the excitations
    conformers: int | None = None  # tried for a SMILES, of which the lowest is computed

    @property
    def is_fast(self) -> bool:
        """Whether our own solver applies. Its screening is tuned to this level alone."""
        return (self.functional.lower(), self.basis.lower(), self.solvent) == (LDA, BASIS, "")

    def __str__(self) -> str:
        functional = "LDA" if self.functional.lower() == LDA else self.functional.upper()
        where = f"{self.solvent.lower()} (PCM)" if self.solvent else "vacuum"
        return f"{'' if self.ground_state else 'TD-'}{functional}/{self.basis.upper()} in {where}"

    @property
    def dielectric_constants(self) -> tuple[float, float]:
        """The static one, and the optical one n², which alone follows a vertical excitation."""
        from pyscf.solvent.smd import solvent_db

        if self.solvent.replace(".", "", 1).isdigit() and (static := float(self.solvent)) >= 1:
            return static, min(static, OPTICAL)
        known = {name.lower(): (row[5], row[0] ** 2) for name, row in solvent_db.items() if name}
        if self.solvent.lower() in known:
            return known[self.solvent.lower()]
        with suppress(InputError):
            solvent = find_solvent(self.solvent)
            if solvent.dielectric_constant and solvent.refractive_index:
                return solvent.dielectric_constant, solvent.refractive_index**2
        raise unknown("solvent", self.solvent, known)

    def calculate(self, sample: Sample) -> Sample:
        from specml.labelling.calculation import calculate

        if sample.cell is not None:
            return sample.failed("it is periodic: for a box of water, use --method almo-eda")
        return calculate(sample, self)

    def check(self) -> None:
        """Refuse a misspelt name once, and not for every molecule."""
        import warnings

        from pyscf import dft, gto

        try:
            dft.libxc.parse_xc(self.functional)
        except (KeyError, ValueError, NotImplementedError):
            raise InputError(f"PySCF knows no functional {self.functional!r}") from None
        try:
            with warnings.catch_warnings(action="ignore"):
                gto.basis.load(self.basis, "C")
        except (RuntimeError, KeyError, OSError):
            raise InputError(f"PySCF knows no basis set {self.basis!r}") from None
        if self.solvent:
            _ = self.dielectric_constants
