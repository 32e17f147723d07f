"""Statistics of chosen rows, in which NaN is a mask, and their bootstrap."""

from collections.abc import Callable

import numpy as np

RESAMPLES = 1000
Statistic = Callable[[np.ndarray], float]  # of the rows with these indices


def interval(statistic: Statistic, count: int) -> tuple[float, float] | None:
    """The 95% bootstrap interval over `count` rows. Every statistic gets the same resamples."""
    rng = np.random.default_rng(0)
    spread = [statistic(rng.integers(count, size=count)) for _ in range(RESAMPLES)]
    if np.isnan(spread).all():
        return None
    low, high = np.nanquantile(spread, [0.025, 0.975])
    return low, high


def covered(error: np.ndarray, margin: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(error), np.nan, error <= margin)


def mean(values: np.ndarray, rows: np.ndarray) -> float:
    known = values[rows][~np.isnan(values[rows])]
    return float(known.mean()) if len(known) else np.nan


def root_mean(squares: np.ndarray, rows: np.ndarray) -> float:
    return mean(squares, rows) ** 0.5


def r2(predicted: np.ndarray, reference: np.ndarray, rows: np.ndarray) -> float:
    centre = mean(reference, rows)
    variance = mean((reference - centre) ** 2, rows)
    constant = not variance > 1e-10 * centre**2  # as α is for normalised spectra
    return np.nan if constant else 1 - mean((predicted - reference) ** 2, rows) / variance


def unsure_ratio(error: np.ndarray, uncertainty: np.ndarray, rows: np.ndarray) -> float:
    """The error of the least confident tenth, over that of the rest."""
    unsure, rest = np.split(rows[np.argsort(-uncertainty[rows])], [len(rows) // 10])
    return mean(error, unsure) / (mean(error, rest) or np.nan)


def finite(value: float) -> float | None:
    return value if np.isfinite(value) else None
