"""One folder per molecule, as in the data set of Dhanpal and others, computed with Octopus."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import lines
from specml.io.formats import cube, xyz
from specml.io.options import ReadOptions
from specml.spectra import Spectrum, Sticks
from specml.spectra.grid import ELECTRONIC_GRID, Grid
from specml.spectra.spectrum import OSCILLATOR_STRENGTH
from specml.spectra.units import convert

SUFFIXES = ()  # it is recognised by its content


LEVEL = "TDDFT, LDA on a real-space grid, in vacuum"
SMOOTHING = 0.005  # hartree: the Gaussian that turns the file's Lorentzians into our Voigt lines


def holds_molecule(folder: Path) -> bool:
    return bool(_find(folder, "GEO_M*.xyz*") or _find(folder, "density_M*.cube*"))


def read(folder: Path, options: ReadOptions) -> Sample:
    # The cube comes first, as its atoms are sure to share the density's frame.
    density, geometry = _find(folder, "density_M*.cube*"), _find(folder, "GEO_M*.xyz*")
    sample = Sample(folder.resolve().name, str(folder))
    try:
        structure = next(
            cube.read(density, options) if density else xyz.read(geometry or folder, options)
        )
        sample = replace(structure, id=sample.id, level=LEVEL, columns={})
        if not options.targets:
            return sample
        if states := _find(folder, "tddft_spectrum_list_*.dat*"):
            return sample.with_spectra(_sticks(states))
        if curve := _find(folder, "tddft_spectrum_gamma_*.dat*"):
            return sample.with_spectra(_spectrum(curve))
        return sample.failed("the folder has no tddft_spectrum file")
    except (ValueError, OSError, EOFError, StopIteration) as error:
        return sample.failed(str(error) or "the structure file is empty")


def _find(folder: Path, pattern: str) -> Path | None:
    return min(folder.glob(pattern), default=None)


def _table(path: Path, widths: tuple[int, ...]) -> tuple[str, np.ndarray]:
    """The header, which need not start with #, and the numbers."""
    text = [line.strip() for line in lines(path) if line.strip()]
    is_data = [line[0] in "+-.0123456789" for line in text]
    try:
        table = np.array([t.split() for t, data in zip(text, is_data, strict=True) if data], float)
    except ValueError:
        raise InputError(f"{path.name} has a short row, or one that is not numbers") from None
    if table.ndim != 2 or table.shape[1] not in widths or not np.isfinite(table).all():
        raise InputError(f"{path.name} should hold {widths[0]} columns of finite numbers")
    return "" if is_data[0] else text[0], table


def _sticks(path: Path) -> Sticks:
    header, table = _table(path, (6, 5, 2))  # [index,] E, [x, y, z,] f
    table = table[:, 1:] if table.shape[1] == 6 else table
    energies = convert(table[:, 0], "eV" if "ev" in header.lower() else "hartree", "hartree")
    kept = (energies > 0) & (energies <= 0.5)
    energies, dipoles, strengths = (
        a[kept].astype("f4") for a in (energies, table[:, 1:-1], table[:, -1])
    )
    if not strengths.any():
        raise InputError(f"{path.name}: the spectrum is all zero")
    if not dipoles.size:
        return Sticks(energies, strengths)
    # Scaled to match f, because the file does not name the dipoles' unit.
    scale = np.sqrt(strengths.sum() / Sticks.from_dipoles(energies, dipoles).strengths.sum())
    return Sticks.from_dipoles(energies, dipoles * scale)


def _spectrum(path: Path) -> Spectrum:
    from scipy.ndimage import gaussian_filter1d

    _, table = _table(path, (5,))  # E, xx, yy, zz, f
    smooth = gaussian_filter1d(table[:, 4], SMOOTHING / np.diff(table[:, 0]).mean())
    return Spectrum(Grid(table[:, 0], "hartree"), smooth, OSCILLATOR_STRENGTH).on(ELECTRONIC_GRID)
