"""Predictions as text that a person can read."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from specml.data import absorption
from specml.data.prediction import Peak, Prediction
from specml.data.sample import DERIVED_SCALARS
from specml.data.solvents import find_solvent
from specml.spectra.kinds import ABSORPTION, VIBRATIONAL
from specml.spectra.spectrum import has_epsilon
from specml.spectra.units import convert
from specml.targets import ScalarTarget

MOST_PEAKS, MOST_BANDS = 4, 8


def heading(prediction: Prediction) -> str:
    """What the values are predictions of, and how to read them."""
    targets, parts = prediction.targets, [f"{prediction.caption}."]
    if prediction.spectrum and has_epsilon(prediction.spectrum.quantity):
        parts.append("ε is in L/(mol cm).")
    elif prediction.spectrum:
        first = targets.spectra[0]
        usual = "shares of the maximum" if first.shape_only else "the unit of its training data"
        parts.append(f"Intensities are in {first.intensity_unit or usual}.")
    if (targets.scalars and targets.scope == "molecule") or absorption.is_epsilon(
        prediction.spectrum
    ):
        parts.append("± is one standard deviation.")
    return " ".join(parts)


def describe(prediction: Prediction) -> Iterator[str]:
    """A paragraph for each row."""
    if prediction.targets.scope == "site":
        yield from _boxes(prediction)
        return
    spectrum = prediction.spectrum
    peaks = prediction.peaks() if spectrum and not absorption.is_epsilon(spectrum) else []
    for row, sample in enumerate(prediction.samples):
        name = (
            sample.title
            if sample.title == sample.smiles
            else f"{sample.id}  {sample.smiles}".strip()
        )
        lines = [prediction.messages[row]] if prediction.messages[row] else []
        if prediction.status[row] != "error":
            if prediction.solvent:
                lines.append(
                    f"{'solvent':<21}{find_solvent(sample.solvent or prediction.solvent).name}"
                )
            if spectrum and spectrum.kind in VIBRATIONAL:
                lines += _band_lines(peaks[row], has_epsilon(spectrum.quantity))
            elif spectrum and absorption.is_epsilon(spectrum):
                lines += _solution_lines(prediction, row)
            elif spectrum:
                lines += _peak_lines(peaks[row], has_epsilon(spectrum.quantity))
            # A band table already has the maximum and its ε.
            listed = absorption.is_epsilon(spectrum)
            scalars = [
                s for s in prediction.targets.scalars if not (listed and s.kind == ABSORPTION)
            ]
            known = [s for s in scalars if not np.isnan(prediction.scalars[s.name][row])]
            lines += [_scalar_line(prediction, each, row) for each in known]
            if "colour" in prediction.labels:
                lines.append(f"{'colour':<21}{prediction.labels['colour'][row]}")
        yield "\n  ".join([f"{name}  [{prediction.status[row]}]", *lines])


def _boxes(prediction: Prediction) -> Iterator[str]:
    """A paragraph for each frame: the mean and spread over its waters."""
    starts = np.unique(prediction.owners, return_index=True)[1]
    for start, end in pairwise([*starts, len(prediction)]):
        box = prediction[start:end]
        lines = [box.messages[0]] if box.messages[0] else []
        for each in box.targets.scalars if box.status[0] != "error" else ():
            values = box.scalars[each.name]
            spread = f"standard deviation {values.std():.2f} {each.unit}"
            lines.append(f"{each.name:<12}mean {values.mean():6.2f}, {spread}")
        count = f", {len(box):,} waters" if box.status[0] != "error" else ""
        yield "\n  ".join([f"{box.samples[0].id}{count}  [{box.status[0]}]", *lines])


def _solution_lines(prediction: Prediction, row: int) -> list[str]:
    assert prediction.spectrum and prediction.spectrum_std is not None
    spectrum = replace(prediction.spectrum, values=prediction.spectrum.values[row])
    stds, points, lines = prediction.spectrum_std[row], spectrum.grid.points, []
    for band in absorption.bands(spectrum):
        name, std = (
            "shoulder" if band.is_shoulder else "band",
            stds[np.searchsorted(points, band.nm)],
        )
        lines.append(f"{name:<21}{band.nm:.0f} nm   ε {_rounded(band.epsilon)} ± {_rounded(std)}")
    end = prediction.derived[absorption.END][row]
    if np.isnan(end):
        lines.append(f"transparent from {points[0]:.0f} to {points[-1]:.0f} nm")
    elif not lines:
        lines.append(f"no band above {points[0]:.0f} nm, and transparent above {end:.0f} nm")
    else:
        level = f"{absorption.end_level(spectrum.values):.0f}"
        where = (
            f"at {end:.0f} nm, where ε falls below {level}"
            if end < points[-1]
            else f"past {end:.0f} nm"
        )
        lines.append(f"{'absorption ends':<21}{where}")
    if absorption.HIGHEST in prediction.derived:
        highest, chance = (
            prediction.derived[k][row] for k in (absorption.HIGHEST, absorption.PROBABILITY)
        )
        lines.append(
            f"{'290 to 700 nm':<21}ε up to {_rounded(highest)}, and over 1,000 with a probability "
            f"of {chance:.0%} (ICH S10)"
        )
    return lines


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.0f}"


def _band_lines(peaks: list[Peak], epsilon: bool) -> list[str]:
    main = sorted(sorted(peaks, key=lambda peak: -peak.height)[:MOST_BANDS])
    name = "ε" if epsilon else "intensity"
    return [
        f"band {1e7 / p.nm:6.0f} cm-1 {p.nm / 1000:6.2f} µm   {name} {p.height:.3g}" for p in main
    ]


def _peak_lines(peaks: list[Peak], epsilon: bool) -> list[str]:
    """Peaks that a spectrometer can reach go first, then those below the continuum."""
    main = sorted(peaks, key=lambda peak: (peak.nm < 200, peak.in_continuum, -peak.height))[
        :MOST_PEAKS
    ]
    lines = []
    for peak in sorted(main, key=lambda peak: peak.eV):
        height = f"ε {_rounded(peak.height)}" if epsilon else f"intensity {peak.height:.3g}"
        note = "  (continuum)" if peak.in_continuum else ""
        lines.append(f"{'peak':<21}{peak.nm:4.0f} nm {peak.eV:6.2f} eV   {height}{note}")
    return lines or ["no peak inside the window"]


def _scalar_line(prediction: Prediction, target: ScalarTarget, row: int) -> str:
    name = target.name
    value, std = (prediction.scalars[key][row] for key in (name, f"{name}_std"))
    if name in DERIVED_SCALARS and target.unit == "eV" and value > 0:
        label = name.replace("homo_lumo", "HOMO–LUMO").replace("_", " ")
        return f"{label:<21}{convert(value, 'eV', 'nm'):4.0f} nm {value:6.2f} ± {std:.2f} eV"
    digits = max(0, 1 - math.floor(math.log10(std))) if std > 0 else 3
    return f"{name:<20} {value:.{digits}f} ± {std:.{digits}f} {target.unit}".rstrip()
