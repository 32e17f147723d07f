"""Choose descriptors as Fang and others do: a correlation filter, then mRMR."""

import numpy as np


def select(x: np.ndarray, y: np.ndarray, correlation: float, count: int | None) -> np.ndarray:
    """Columns of the standardised `x`, best first. `y` [molecules, targets] may have NaN.

    Of two columns that correlate above `correlation`, the more relevant stays. The rest are ranked
    by relevance over mean redundancy, both as |r|.
    """
    y = np.nan_to_num((y - np.nanmean(y, 0)) / (np.nanstd(y, 0) + 1e-12))
    relevance = np.abs(x.T @ y).mean(1) / len(x)
    order = np.argsort(-relevance.round(9), kind="stable")
    order = order[x[:, order].std(0) > 0]
    alike = np.abs(x[:, order].T @ x[:, order]) / len(x)
    kept = np.ones(len(order), bool)
    for column in range(len(order)):
        if kept[column]:
            kept[column + 1 :] &= alike[column, column + 1 :] <= correlation
    if count is None:
        return order[kept]
    chosen: list[int] = []
    while kept.any() and len(chosen) < count:
        redundancy = alike[chosen].mean(0) if chosen else 1
        chosen.append(int(np.where(kept, relevance[order] ** 2 / (redundancy + 1e-3), -1).argmax()))
        kept[chosen[-1]] = False
    return order[chosen]
