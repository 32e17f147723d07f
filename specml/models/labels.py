"""The columns of a prediction table that follow from its values."""

from collections.abc import Sequence

import numpy as np

from specml.data.colour import colours
from specml.data.prediction import Prediction
from specml.nn.heads import Head
from specml.spectra.kinds import ABSORPTION


def labels(prediction: Prediction, heads: Sequence[Head]) -> dict[str, np.ndarray]:
    found, scalars, owners = {}, prediction.scalars, prediction.owners
    if prediction.targets.scope == "site":
        sites = 1 + np.arange(len(owners)) - np.searchsorted(owners, owners)
        found["molecule"] = np.where(np.isnan(prediction.arrays["scalars"][:, 0]), np.nan, sites)
    for head in heads:
        found |= head.labels(prediction.arrays)
    wavelengths, strength = prediction.targets.band(ABSORPTION)
    if len(wavelengths) == 1:
        band = (
            scalars[wavelengths[0]],
            scalars[f"{wavelengths[0]}_std"],
            scalars.get(strength or ""),
        )
        found["colour"] = colours(*band)
    return found
