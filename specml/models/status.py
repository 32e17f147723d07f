"""Each input's status and message."""

from collections.abc import Sequence

import numpy as np

from specml.data.prediction import Prediction
from specml.data.sample import Features
from specml.models.domain import Domain
from specml.representations.base import Representation


def judge(
    domain: Domain,
    representation: Representation,
    prediction: Prediction,
    features: Sequence[Features],
) -> list[tuple[str, str]]:
    """`features` has an entry for each input, and the prediction may have several rows for one."""
    uncertainties, novelties = prediction.relative_uncertainty, prediction.arrays["novelty"]
    verdicts = []
    for row, own in zip(np.unique(prediction.owners, return_index=True)[1], features, strict=True):
        sample = prediction.samples[row]
        if sample.error:
            verdicts.append(("error", f"{sample.place}: {sample.error}".removeprefix(": ")))
            continue
        reasons = []
        if prediction.targets.scope == "molecule":
            reasons = domain.doubts(sample, uncertainties[row], novelties[row])
        if domain.traits:
            reasons += domain.strangeness(representation.traits(own))
        notes = [*sample.notes, *representation.notes(own)]
        if representation.solvent and not sample.solvent:
            notes.append(f"no solvent given: assumed {representation.solvent}")
        verdicts.append(("out_of_domain" if reasons else "ok", "; ".join(reasons + notes)))
    return verdicts
