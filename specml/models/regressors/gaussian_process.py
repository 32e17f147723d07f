"""Gaussian process and support vector regression, fitted by scikit-learn."""

import warnings
from typing import Any, Literal

import numpy as np
from pydantic import PositiveFloat

from specml.data.sample import Features
from specml.errors import InputError, require
from specml.models import kernels
from specml.models.regressors import Estimate, Regressor, inner_error
from specml.recipes import REGRESSORS

MOST = 4000  # molecules: each step of the fit takes their cube


@REGRESSORS.register("gpr")
class GaussianProcess(Regressor):
    """A Matérn 3/2 or RBF kernel plus noise, with the sizes of greatest marginal likelihood."""

    def __init__(self, kernel: Literal["matern", "rbf"] = "matern") -> None:
        self.kernel: kernels.Name = "matern" if kernel == "matern" else "gaussian"

    def check(self, count: int, width: int) -> None:
        if count > MOST:
            raise InputError(
                f"gpr takes up to {MOST:,} molecules, not {count:,}: use krr or xgboost"
            )

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        library = require("sklearn.gaussian_process", "dyes")
        parts, length = library.kernels, float(np.sqrt(2 * x.var(0).sum())) or 1.0
        bounds = (length / 100, length * 100)
        shape = (
            parts.Matern(length, bounds, 1.5)
            if self.kernel == "matern"
            else parts.RBF(length, bounds)
        )
        kernel = parts.ConstantKernel(1, (1e-2, 1e3)) * shape + parts.WhiteKernel(0.05, (1e-3, 10))
        with warnings.catch_warnings(action="ignore"):  # of a size that ends at its bound
            process = library.GaussianProcessRegressor(kernel).fit(x, y)
        amplitude, sigma, noise = np.exp(process.kernel_.theta)
        fitted = {"x": x, "coefficients": process.alpha_, "whitening": np.linalg.inv(process.L_)}
        return fitted | {"amplitude": amplitude, "sigma": sigma, "noise": noise}

    def predict_one(self, fitted: Features, x: np.ndarray) -> Estimate:
        similar = kernels.matrix(self.kernel, x, fitted["x"], fitted["sigma"].item())
        similar *= fitted["amplitude"]
        explained = np.square(similar @ fitted["whitening"].T).sum(1)
        variance = (fitted["amplitude"] - explained).clip(min=0) + fitted["noise"]
        return similar @ fitted["coefficients"], np.sqrt(variance)


@REGRESSORS.register("svr")
class SupportVectors(Regressor):
    """`epsilon` is in standard deviations of the target."""

    def __init__(self, c: PositiveFloat = 5.0, epsilon: PositiveFloat = 0.05) -> None:
        self.c, self.epsilon = c, epsilon

    def fit_one(self, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        sigma = float(np.sqrt(x.var(0).sum())) or 1.0
        machine = require("sklearn.svm", "dyes").SVR(
            C=self.c, epsilon=self.epsilon, gamma=0.5 / sigma**2
        )
        error = inner_error(machine, x, y)
        machine.fit(x, y)
        fitted = {"x": machine.support_vectors_, "coefficients": machine.dual_coef_[0]}
        return fitted | {"intercept": machine.intercept_, "sigma": sigma, "error": error}

    def predict_one(self, fitted: Features, x: np.ndarray) -> Estimate:
        similar = kernels.matrix("gaussian", x, fitted["x"], fitted["sigma"].item())
        values = similar @ fitted["coefficients"] + fitted["intercept"]
        return values, np.full(len(x), fitted["error"])
