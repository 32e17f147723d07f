"""A model's targets, taken from a sample's raw facts. NaN is a mask."""

from dataclasses import replace
from functools import cache

import numpy as np

from specml.data.sample import MEASURED, Features, Sample
from specml.errors import InputError, some
from specml.spectra import Spectrum, Sticks
from specml.spectra.spectrum import RELATIVE
from specml.targets import SpectrumTarget, Targets


def references(targets: Targets, sample: Sample, given: Features | None = None) -> Features:
    """`scalars`, and each spectrum with its `NAME_has_scale`, beside what a head has `given`.

    For targets of sites, `scalars` is [sites, scalars].
    """
    arrays = dict(given or {})
    if targets.scope == "site":
        if missing := [name for name in targets.scalar_names if name not in sample.sites]:
            raise InputError(f"it has no values of {missing[0]}")
        scalars = np.column_stack([sample.sites[name] for name in targets.scalar_names])
        return {"scalars": scalars.astype("f4")} | arrays
    if "scalars" not in arrays:
        arrays["scalars"] = np.array([sample.scalar(name) for name in targets.scalar_names], "f4")
    for target in targets.spectra:
        if target.name not in arrays:
            arrays |= _spectrum(target, sample)
        arrays.setdefault(f"{target.name}_has_scale", np.array(True))
    return arrays


def check_labelled(targets: Targets, sample: Sample, arrays: Features) -> bool:
    """Whether a row has any reference. In a model of spectra, one without is an error."""
    if any(array.dtype.kind == "f" and not np.isnan(array).all() for array in arrays.values()):
        return True
    if targets.spectra:
        own = f", only {some([each.kind for each in sample.spectra])}" if sample.spectra else ""
        raise InputError(f"it has no {targets.spectra[0].kind} spectrum{own}")
    return False


def baselines(targets: Targets, sample: Sample) -> Features:
    """What a Δ-model corrects, which it needs in prediction as in training."""
    arrays = {}
    if any(columns := [scalar.baseline for scalar in targets.scalars]):
        arrays["offsets"] = np.array([sample.scalar(c) if c else np.nan for c in columns], "f4")
        for column, value in zip(columns, arrays["offsets"], strict=True):
            if column and np.isnan(value):
                raise InputError(f"the model corrects the column {column}, which is blank")
    for target in (each for each in targets.spectra if each.baseline):
        if not sample.baseline:
            raise InputError("the model corrects a baseline spectrum: give --baseline")
        values = _converted(target, sample.baseline.on(target.grid))
        arrays["baseline"] = np.nan_to_num(values).clip(min=0).astype("f4")
    return arrays


def source_of(targets: Targets, sample: Sample) -> int | None:
    """Which of the model's sources the sample's `source` column or its level names."""
    names = [source.name.lower() for source in targets.sources]
    own = [text for name, text in sample.columns.items() if name.lower() == "source"]
    return next((names.index(t.lower()) for t in (*own, sample.level) if t.lower() in names), None)


def has_tensor(sample: Sample) -> bool:
    """Dipoles mean something only beside the coordinates that they were computed for."""
    states = sample.states
    return bool(states and states.dipoles is not None and sample.positions is not None)


@cache
def _blank(*shape: int) -> np.ndarray:
    """Shared by every row that lacks a spectrum."""
    return np.full(shape, np.nan, np.float32)


def _spectrum(target: SpectrumTarget, sample: Sample) -> Features:
    grid, found = target.grid, sample.of_kind(target.kind)
    arrays = {"tensor": _blank(6, len(grid))} if target.tensor or target.row is not None else {}
    if found is None:
        return arrays | {target.name: _blank(len(grid))}
    if (found.source or sample.level) == MEASURED:  # observed where the scaled frequencies fall
        grid = grid.scaled(target.frequency_scale)
    if arrays and isinstance(found, Sticks) and has_tensor(sample):
        tensor = arrays["tensor"] = found.broaden_tensor(grid, target.line).values.astype("f4")
        values = tensor[:3].mean(0) if target.row is None else tensor[target.row]
    elif target.row is not None:
        raise InputError(f"the {target.component} component needs dipoles and coordinates")
    elif isinstance(found, Sticks):
        binned = target.quantity == "per_bin" or (target.quantity is None and not target.line)
        values = _converted(target, found.bin(grid) if binned else found.broaden(grid, target.line))
    else:
        values = _converted(target, found.on(grid))
    values = np.maximum(values, 0).astype("f4")  # baseline noise
    values[target.unseen] = np.nan
    if not np.nansum(values) > 0:
        raise InputError(f"the spectrum is all zero on the grid of {grid}")
    has_scale = found.quantity not in RELATIVE or target.quantity in (*RELATIVE, None)
    return arrays | {
        target.name: values / np.nanmax(values) if target.shape_only else values,
        f"{target.name}_has_scale": np.array(has_scale),
    }


def _converted(target: SpectrumTarget, spectrum: Spectrum) -> np.ndarray:
    if target.quantity in (*RELATIVE, None) or not spectrum.quantity:
        return spectrum.values
    if spectrum.quantity in RELATIVE:  # its shape is that of ε, and can still be compared
        spectrum = replace(spectrum, quantity="epsilon")
    if target.quantity == "per_bin" and spectrum.quantity != "per_bin":
        per_unit = spectrum.to(Sticks(np.zeros(0), np.zeros(0), kind=spectrum.kind).quantity)
        return per_unit.values * np.diff(spectrum.grid.edges)
    return spectrum.to(str(target.quantity)).values
