"""Kernel matrices, built in blocks on every core."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from specml.errors import require
from specml.parallel import in_threads
from specml.progress import progress

Name = Literal["laplacian", "gaussian", "matern", "tanimoto", "fchl"]
FCHL_CUTOFF = 20.0  # Å
_remembered: dict[tuple[float, int, int], float] = {}  # FCHL values, which folds share
MOST_REMEMBERED = 2_000_000


def forget() -> None:
    _remembered.clear()


def _manhattan(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    return cdist(a, b, "cityblock")


def _euclidean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = a.astype(float), b.astype(float)
    return np.sqrt(((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T).clip(min=0))


def _matern(a: np.ndarray, b: np.ndarray, sigma: float) -> np.ndarray:
    scaled = 3**0.5 * _euclidean(a, b) / sigma
    return (1 + scaled) * np.exp(-scaled)


def _tanimoto(a: np.ndarray, b: np.ndarray, sigma: float) -> np.ndarray:
    a, b = a.astype(float), b.astype(float)
    shared = a @ b.T
    return shared / ((a * a).sum(1)[:, None] + (b * b).sum(1) - shared).clip(min=1e-30)


def _fchl(a: np.ndarray, b: np.ndarray, sigma: float) -> np.ndarray:
    """The global FCHL18 kernel, between rows of atomic numbers and positions."""
    qml = require("qmllib.representations", "kernels")
    fchl = require("qmllib.representations.fchl", "kernels")
    hashes = [[hash(row.tobytes()) for row in rows] for rows in (a, b)]
    keys = [(sigma, min(i, j), max(i, j)) for i in hashes[0] for j in hashes[1]]
    values = np.reshape([_remembered.get(key, np.nan) for key in keys], (len(a), len(b)))
    if (missing := np.isnan(values)).any():
        rows, columns = missing.any(1), missing.any(0)
        sides = [[m[m[:, 0] > 0] for m in x.reshape(len(x), -1, 4)] for x in (a[rows], b[columns])]
        size = max(len(molecule) for side in sides for molecule in side)
        described = [
            np.array(
                [
                    qml.generate_fchl18(m[:, 0], m[:, 1:].astype(float), size, size, FCHL_CUTOFF)
                    for m in side
                ]
            )
            for side in sides
        ]
        # Given an integer σ, qmllib returns ones.
        settings = {"kernel_args": {"sigma": [float(sigma)]}, "cut_distance": FCHL_CUTOFF}
        values[np.ix_(rows, columns)] = fchl.get_global_kernels(*described, **settings)[0]
        if len(_remembered) < MOST_REMEMBERED:
            _remembered.update(zip(keys, values.flat, strict=True))
    return values


_KERNELS: dict[str, Callable[[np.ndarray, np.ndarray, float], np.ndarray]] = {
    "laplacian": lambda a, b, sigma: np.exp(-_manhattan(a, b) / sigma),
    "gaussian": lambda a, b, sigma: np.exp(-((_euclidean(a, b) / sigma) ** 2) / 2),
    "matern": _matern,
    "tanimoto": _tanimoto,
    "fchl": _fchl,
}


def width(name: Name, x: np.ndarray) -> float:
    """The σ at which the two least alike of a sample of molecules have a kernel of one half."""
    sample = x[:: len(x) // 1000 + 1]
    if name == "laplacian":
        return float(_manhattan(sample, sample).max() / np.log(2)) or 1.0
    if name in ("gaussian", "matern"):
        return float(_euclidean(sample, sample).max() / np.sqrt(2 * np.log(2))) or 1.0
    return 5.0 if name == "fchl" else 1.0


def matrix(name: Name, a: np.ndarray, b: np.ndarray, sigma: float) -> np.ndarray:
    """[a, b]. If the two are the same array, half of it is computed."""
    side = {"fchl": 96, "laplacian": 128}.get(name, 512)
    values = np.empty((len(a), len(b)))

    def fill(corner: tuple[int, int]) -> None:
        rows, columns = (slice(start, start + side) for start in corner)
        values[rows, columns] = _KERNELS[name](a[rows], b[columns], sigma)
        if a is b:
            values[columns, rows] = values[rows, columns].T

    starts = [(i, j) for i in range(0, len(a), side) for j in range(i * (a is b), len(b), side)]
    # The others use every core by themselves, through BLAS or OpenMP.
    blocks = (in_threads if name == "laplacian" else map)(fill, starts)
    for _ in progress(blocks, "Kernel", len(starts), "blocks"):
        pass
    return values
