"""Regressors: kernels and trees on a representation's vector. A new file here registers itself.

What one learns is a dictionary of plain arrays, so that it is saved without pickle, and predicts
without the library that fitted it.
"""

from typing import Any

import numpy as np

from specml.data.sample import Features

Estimate = tuple[np.ndarray, np.ndarray]  # values and standard deviations
INNER_FOLDS = 5


class Regressor:
    """Subclasses take their options as keyword arguments with defaults."""

    takes_spectra = False
    takes_outputs = False  # of the network that it builds on, in place of that one's encoding
    non_negative = True  # whether its intensities are clipped at zero

    def check(self, count: int, width: int) -> None:
        """Refuse a fit that is too large, before any time is spent on it."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Features:
        """`x` [molecules, features] and `y` [molecules, targets], in which NaN is a mask."""
        fitted: Features = {}
        for column, values in enumerate(y.T):
            known = ~np.isnan(values)
            own = self.fit_one(x[known], values[known])
            fitted |= {f"{column}_{name}": np.asarray(array) for name, array in own.items()}
        return fitted | {"targets": np.array(y.shape[1])}

    def predict(self, fitted: Features, x: np.ndarray) -> Estimate:
        columns = []
        for column in range(fitted["targets"].item()):
            prefix = f"{column}_"
            own = {k.removeprefix(prefix): v for k, v in fitted.items() if k.startswith(prefix)}
            columns.append(self.predict_one(own, x))
        values, stds = np.transpose(columns, (1, 2, 0))
        return values, stds

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        raise NotImplementedError

    def predict_one(self, fitted: Features, x: np.ndarray) -> Estimate:
        raise NotImplementedError


def inner_error(estimator: Any, x: np.ndarray, y: np.ndarray) -> float:
    """A scikit-learn estimator's cross-validated RMSE, as the error bar of one that has none."""
    from sklearn.model_selection import KFold, cross_val_predict

    folds = KFold(min(INNER_FOLDS, len(y)), shuffle=True, random_state=0)
    return float(np.sqrt(np.mean((cross_val_predict(estimator, x, y, cv=folds) - y) ** 2)))
