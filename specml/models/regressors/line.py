"""A straight line through one output of another model."""

from typing import Any

import numpy as np

from specml.data.sample import Features
from specml.models.regressors import Estimate, Regressor
from specml.recipes import REGRESSORS


@REGRESSORS.register("line")
class Line(Regressor):
    """A least-squares line through each input, averaged by the likelihood of their leave-one-out
    errors. The best one takes nearly all the weight, unless the data cannot tell it from another.
    """

    takes_outputs = True

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        centre, count = x.mean(0, dtype=float), len(y)
        squares = np.square(x - centre).sum(0) + 1e-30
        slopes = (x - centre).T @ (y - y.mean()) / squares
        leverages = 1 / count + np.square(x - centre) / squares
        residuals = (y - y.mean())[:, None] - (x - centre) * slopes
        errors = np.square(residuals / (1 - leverages).clip(min=1e-3)).mean(0) + 1e-12
        weights = (errors.min() / errors) ** (count / 2)
        return {
            "centre": centre,
            "slopes": slopes * weights / weights.sum(),
            "mean": y.mean(),
            "error": np.sqrt(errors.min()),
        }

    def predict_one(self, fitted: Features, x: np.ndarray) -> Estimate:
        values = fitted["mean"] + (x - fitted["centre"]) @ fitted["slopes"]
        return values, np.full(len(x), fitted["error"])
