"""The scores of one target, each as a function of row indices so that it can be bootstrapped."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from specml.data.sample import Features
from specml.models import bootstrap
from specml.models.bootstrap import Statistic
from specml.nn import distances
from specml.spectra.spectrum import Z90, Z95
from specml.targets import SCALAR, SpectrumTarget, Targets

METRICS = ("pearson", "kl", "js", "mae", "mse", "cosine", "wasserstein", "phi")
IN_REGIONS = ("js", "wasserstein", "hellinger", "tvd", "sid", "sis", "cosine")
FAINT = 100  # the ε below which the log error counts little


def scalar_statistics(
    targets: Targets, predicted: Features, reference: Features
) -> dict[str, Statistic]:
    """Beside a spectrum, scalars get fewer scores. Those of sites are also pooled by their kind."""
    found: dict[str, Statistic] = {}
    squares: dict[str, list[np.ndarray]] = {}
    for n, target in enumerate(targets.scalars):
        name, own, true = target.name, predicted["scalars"][:, n], reference["scalars"][:, n]
        if np.isnan(true).all():
            continue
        error = np.abs(own - true)
        found[f"{name}_mae"] = partial(bootstrap.mean, error)
        found[f"{name}_r2"] = partial(bootstrap.r2, own, true)
        intervals = {"": Z90}
        if not targets.spectra:
            intervals["_95"] = Z95
            found[f"{name}_rmse"] = partial(bootstrap.root_mean, error**2)
            if not (true <= 0).any():
                found[f"{name}_relative_error"] = partial(bootstrap.mean, error / true)
        for ending, z in intervals.items() if "scalars_std" in predicted else ():
            covered = bootstrap.covered(error, z * predicted["scalars_std"][:, n])
            found[f"{name}_coverage{ending}"] = partial(bootstrap.mean, covered)
        if target.scope == "site" and target.kind != SCALAR:
            squares.setdefault(target.kind, []).append(error**2)
    pooled = {f"{kind}_rmse": np.mean(each, 0) for kind, each in squares.items() if len(each) > 1}
    return found | {name: partial(bootstrap.root_mean, each) for name, each in pooled.items()}


def spectrum_statistics(
    target: SpectrumTarget, predicted: Features, references: Features, metrics: Sequence[str]
) -> dict[str, Statistic]:
    spectra, reference = predicted[target.name], references[target.name]
    if np.isnan(reference).all():
        return {}
    values = {name: measure(name, spectra, reference) for name in metrics}
    for name in IN_REGIONS if target.cuts else ():
        values |= in_regions(name, target, spectra, reference)
    near_uv = target.grid.points_in("nm") >= 200
    if 1 < near_uv.sum() < len(near_uv):
        values["pearson_above_200nm"] = measure(
            "pearson", spectra[:, near_uv], reference[:, near_uv]
        )
    if target.tensor and not np.isnan(references["tensor"]).all():
        values["pearson_xx"] = measure(
            "pearson", predicted["tensor"][:, 0], references["tensor"][:, 0]
        )
    absolute = np.where(references[f"{target.name}_has_scale"], 1, np.nan)
    values["rmse"] = absolute * np.sqrt(_row_means((spectra - reference) ** 2))
    if target.quantity == "epsilon":
        ratios = (spectra.clip(min=0) + FAINT) / (reference + FAINT)
        values["log_error"] = absolute * _row_means(np.abs(np.log10(ratios)))
    if np.isnan(absolute).any():
        own, true = (x / _row_maxima(x, reference) for x in (spectra, reference))
        values["shape_rmse"] = np.sqrt(_row_means((own - true) ** 2))
    found: dict[str, Statistic] = {k: partial(bootstrap.mean, v) for k, v in values.items()}
    alphas = (absolute * scales(each, reference) for each in (spectra, reference))
    found["alpha_r2"] = partial(bootstrap.r2, *alphas)
    if (stds := predicted.get(f"{target.name}_std")) is not None:
        covered = bootstrap.covered(np.abs(spectra - reference), Z90 * stds)
        found["coverage"] = partial(bootstrap.mean, _row_means(covered))
        uncertainty = np.nansum(stds, 1) / np.nansum(spectra, 1).clip(1e-37)
        found["unsure_error_ratio"] = partial(
            bootstrap.unsure_ratio, 1 - values["pearson"], uncertainty
        )
    return {target.prefix + name: statistic for name, statistic in found.items()}


def measure(metric: str, predicted: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """For each row, or NaN where it has no reference."""
    own, true = torch.from_numpy(predicted).nan_to_num(), torch.from_numpy(reference)
    values = distances.compare(metric, own, true).numpy()
    return np.where(np.isnan(reference).all(1), np.nan, values)


def in_regions(
    metric: str, target: SpectrumTarget, predicted: np.ndarray, reference: np.ndarray
) -> Features:
    own, true = torch.from_numpy(predicted).nan_to_num(), torch.from_numpy(reference)
    values, present = distances.in_regions(
        partial(distances.compare, metric), own, true, target.cuts
    )
    rows = torch.where(present, values, torch.nan).numpy()
    return {f"{metric}_{name}": row for name, row in zip(target.regions, rows, strict=False)}


def scales(spectra: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """α: the sum of each spectrum over the points that its reference has, or NaN if it has none."""
    masked = np.isnan(reference)
    return np.where(masked.all(1), np.nan, np.where(masked, 0, spectra).sum(1))


def _row_means(values: np.ndarray) -> np.ndarray:
    return np.ma.masked_invalid(values).mean(1).filled(np.nan)


def _row_maxima(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(reference), 0, values).max(1, keepdims=True).clip(min=1e-30)
