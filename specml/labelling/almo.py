"""ALMO delocalisation energies of a box of water, with CP2K."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from specml.data.sample import Sample
from specml.data.water import only_water, strongest
from specml.errors import InputError
from specml.io.formats import almo

PROGRAMS = ("cp2k", "cp2k.ssmp", "cp2k.psmp")
MOST_WATERS = 1000
_ALMO = {
    "DELOCALIZE_METHOD": "XALMO_X",
    "XALMO_R_CUTOFF_FACTOR": 1.6,
    "ALMO_ALGORITHM": "DIAG",
    "ALMO_SCF_GUESS": "ATOMIC",
    "EPS_FILTER": 1e-6,
    "ALMO_OPTIMIZER_DIIS": {"EPS_ERROR": 2e-3, "MAX_ITER": 40, "N_DIIS": 7},
    "XALMO_OPTIMIZER_PCG": {
        "EPS_ERROR": 1e-3,
        "MAX_ITER": 100,
        "MAX_ITER_OUTER_LOOP": 0,
        "CONJUGATOR": "DAI_YUAN",
        "LIN_SEARCH_EPS_ERROR": 0.1,
        "LIN_SEARCH_STEP_SIZE_GUESS": 0.5,
    },
    "ANALYSIS T": {"FROZEN_MO_ENERGY_TERM": "SKIP", "PRINT": {"ALMO_EDA_CT": {"FILENAME": "eda"}}},
}
_DFT = {
    "BASIS_SET_FILE_NAME": "GTH_BASIS_SETS",
    "POTENTIAL_FILE_NAME": "GTH_POTENTIALS",
    "XC": {"XC_FUNCTIONAL BLYP": {}},
    "MGRID": {"CUTOFF": 200, "REL_CUTOFF": 30, "NGRIDS": 5},
    "QS": {"ALMO_SCF": "T", "EPS_DEFAULT": 1e-8},
    "SCF": {"EPS_SCF": 1e-3, "PRINT": {"RESTART OFF": {}}},
    "ALMO_SCF": _ALMO,
}


@dataclass(frozen=True)
class AlmoEda:
    basis: str = "TZVP-GTH"
    conformers: None = None

    def __str__(self) -> str:
        return f"ALMO EDA, BLYP/{self.basis.upper()}"

    def check(self) -> None:
        _program()
        if not self.basis.replace("-", "").isalnum():
            raise InputError(f"{self.basis!r} is not the name of one of CP2K's GTH basis sets")

    def input(self, waters: Sample) -> str:
        assert waters.cell is not None
        atoms = zip(*waters.geometry, strict=True)
        system = {
            "CELL": {axis: _vector(row) for axis, row in zip("ABC", waters.cell, strict=True)},
            "COORD": [f"{'O' if z == 8 else 'H'} {_vector(r)} H2O" for z, r in atoms],
            "KIND O": {"BASIS_SET": self.basis, "POTENTIAL": "GTH-BLYP-q6"},
            "KIND H": {"BASIS_SET": self.basis, "POTENTIAL": "GTH-BLYP-q1"},
        }
        run = {"PROJECT": "box", "RUN_TYPE": "ENERGY", "PRINT_LEVEL": "LOW"}
        return _sections(
            {"GLOBAL": run, "FORCE_EVAL": {"METHOD": "QS", "DFT": _DFT, "SUBSYS": system}}
        )

    def calculate(self, sample: Sample) -> Sample:
        """The sample with its labels, or with the reason why it has none."""
        try:
            waters = only_water(sample)
            if (count := len(waters.geometry[0]) // 3) > MOST_WATERS:
                raise InputError(f"{count:,} waters, but the limit is {MOST_WATERS:,}")
            with tempfile.TemporaryDirectory(prefix="specml-") as folder:
                pairs = _run(self.input(waters), Path(folder)).pair_energies
            assert pairs is not None
            if pairs.size and pairs[:, :2].max() >= count:
                raise InputError("CP2K found other molecules than the waters")
        except InputError as error:
            return sample.failed(error)
        return replace(sample, level=str(self), pair_energies=pairs, sites=strongest(pairs, count))


def _program() -> Path:
    if not (found := next(filter(None, map(shutil.which, PROGRAMS)), None)):
        raise InputError("almo-eda needs cp2k on the PATH: install Debian's or conda-forge's")
    return Path(found)


def _run(text: str, folder: Path) -> Sample:
    program, environment = _program(), dict(os.environ)
    if (data := program.resolve().parent.parent / "share/cp2k/data").is_dir():
        environment.setdefault("CP2K_DATA_DIR", str(data))  # conda-forge's build does not know it
    (folder / "box.inp").write_text(text)
    done = subprocess.run(
        [program, "-i", "box.inp"],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    result = next(folder.glob("*eda*"), None)
    if done.returncode or not result:
        aborted = [
            line.strip(" *|\\/O_") for line in done.stdout.split("[ABORT]")[-1].splitlines()[:5]
        ]
        cause = (
            " ".join(filter(None, aborted))
            if "[ABORT]" in done.stdout
            else done.stderr.strip()[:200]
        )
        raise InputError(f"CP2K stopped with status {done.returncode}: {cause}")
    return almo.read(result, result.read_text())


def _vector(values: Iterable[float]) -> str:
    return " ".join(f"{value:.8f}" for value in values)


def _sections(tree: dict[str, Any] | list[str]) -> str:
    if isinstance(tree, list):
        return "".join(f"{line}\n" for line in tree)
    return "".join(
        f"&{name}\n{_sections(value)}&END\n"
        if isinstance(value, dict | list)
        else f"{name} {value}\n"
        for name, value in tree.items()
    )
