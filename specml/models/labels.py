"""The columns of a prediction table that follow from its values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from specml.data import absorption
from specml.data.colour import colours
from specml.data.prediction import Prediction
from specml.models.status import SMALL_SYSTEM
from specml.nn.heads import Head
from specml.spectra.kinds import ABSORPTION


def with_labels(prediction: Prediction, heads: Sequence[Head]) -> Prediction:
    """Where a model gives ε, the colour comes from the whole spectrum and not from its maximum."""
    labels, derived = _labels(prediction, heads), {}
    spectrum, stds = prediction.spectrum, prediction.spectrum_std
    if spectrum and stds is not None and absorption.is_epsilon(spectrum):
        derived = {absorption.END: absorption.ends(spectrum)} | absorption.photosafety(
            spectrum, stds
        )
        if (names := absorption.colours(spectrum)) is not None:
            labels["colour"] = names
    return replace(prediction, labels=labels, derived=derived)


def _labels(prediction: Prediction, heads: Sequence[Head]) -> dict[str, np.ndarray]:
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
        outside = np.array(prediction.status) == "out_of_domain"
        small = [
            s.facts is not None and s.facts.conjugation <= SMALL_SYSTEM for s in prediction.samples
        ]
        names = np.where(outside & np.array(small, bool), "", colours(*band))
        found["colour"] = np.where(outside & np.isnan(band[0]), "colourless", names)  # no band
    return found
