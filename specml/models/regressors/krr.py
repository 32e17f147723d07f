"""Kernel ridge regression."""

import numpy as np
from pydantic import PositiveFloat

from specml.data.sample import Features
from specml.errors import InputError
from specml.memory import check_fits
from specml.models import kernels
from specml.models.regressors import Estimate, Regressor
from specml.recipes import REGRESSORS

CANDIDATES = np.logspace(-6, 1, 22)  # of the regularisation ζ
LOOKED_AT = 2000  # molecules from which ζ and the error bars are judged


@REGRESSORS.register("krr")
class KernelRidge(Regressor):
    """c = (K + ζ I)⁻¹ y, with one factorisation for all the targets that share a mask.

    Left open, `sigma` follows the single-kernel rule, and `regularisation` minimises the
    leave-one-out error. With `centre`, what is unlike every training molecule gets their mean.
    """

    takes_spectra = True

    def __init__(
        self,
        kernel: kernels.Name = "tanimoto",
        sigma: PositiveFloat | None = None,
        regularisation: PositiveFloat | None = None,
        centre: bool = True,
        non_negative: bool = True,
    ) -> None:
        self.kernel, self.sigma = kernel, sigma
        self.regularisation, self.centre, self.non_negative = regularisation, centre, non_negative

    def check(self, count: int, width: int) -> None:
        check_fits(
            8 * count**2 + 12 * count * width,
            f"a kernel on {count:,} molecules",
            "use a network such as pi-network or schnet, or set split.train_size",
        )

    def fit(self, x: np.ndarray, y: np.ndarray) -> Features:
        from scipy.linalg import LinAlgError, cho_factor, cho_solve

        sigma = self.sigma or kernels.width(self.kernel, x)
        gram, known = kernels.matrix(self.kernel, x, x, sigma), ~np.isnan(y)
        mean = np.nan_to_num(y).sum(0) / known.sum(0).clip(min=1) * self.centre
        y, few = np.nan_to_num(y - mean), slice(None, None, len(x) // LOOKED_AT + 1)
        choices = [self.regularisation] if self.regularisation else CANDIDATES
        errors = leave_one_out(gram[few, few], y[few], choices) * known[few]
        best = int(np.abs(errors).sum((1, 2)).argmin())
        nearest = np.sort(gram[few], 1)[:, -min(2, len(x))]

        gram.flat[:: len(x) + 1] += choices[best]
        coefficients, masks = np.zeros_like(y), np.unique(known, axis=1).T
        for rows in masks[masks.any(1)]:
            columns = (rows == known.T).all(1)
            part = gram.T if len(masks) == 1 and rows.all() else gram[np.ix_(rows, rows)]
            try:
                factor = cho_factor(part, overwrite_a=True, check_finite=False)
            except LinAlgError:
                raise InputError("the kernel is singular: raise regressor.regularisation") from None
            coefficients[np.ix_(rows, columns)] = cho_solve(
                factor, y[np.ix_(rows, columns)], check_finite=False
            )
        return {
            "x": x,
            "coefficients": coefficients,
            "mean": mean,
            "sigma": np.array(sigma),
            "regularisation": np.array(choices[best]),
            "error": np.sqrt((errors[best] ** 2).sum(0) / known[few].sum(0).clip(min=1)),
            "usual_gap": np.array(np.mean(1 - nearest) + 1e-9),
        }

    def predict(self, fitted: Features, x: np.ndarray) -> Estimate:
        similar = kernels.matrix(self.kernel, x, fitted["x"], fitted["sigma"].item())
        # The leave-one-out error, widened with the distance from the nearest training molecule.
        remoteness = (1 - similar.max(1, keepdims=True)).clip(min=0) / fitted["usual_gap"]
        std = fitted["error"] * np.sqrt(0.3 + 0.7 * remoteness)
        return similar @ fitted["coefficients"] + fitted["mean"], std


def leave_one_out(gram: np.ndarray, y: np.ndarray, choices: np.ndarray | list[float]) -> np.ndarray:
    """The residuals cᵢ / (K + ζ I)⁻¹ᵢᵢ for each ζ, [choices, molecules, targets]."""
    values, vectors = np.linalg.eigh(gram)
    turned, inverses = vectors.T @ y, 1 / (values.clip(min=0) + np.array(choices)[:, None])
    residuals = [vectors @ (w[:, None] * turned) / (vectors**2 @ w)[:, None] for w in inverses]
    return np.array(residuals, np.float32)
