"""Scale a model's error bars, so that its intervals cover as many validation values as
they claim.
"""

from statistics import NormalDist

import numpy as np
import torch

from specml.data.dataset import Dataset
from specml.models.model import Model
from specml.models.scores import Comparison
from specml.models.stream import relative_uncertainty

FAMILIAR = 0.98  # the share of validation molecules whose novelty is within the domain
UNUSUAL = 1.5  # times the uncertainty that 99% of validation molecules stay under


def calibrate(model: Model, data: Dataset | Comparison) -> None:
    """A comparison's own error bars are scaled too."""
    validation = data if isinstance(data, Comparison) else Comparison(model, data)
    coverage = model.recipe.target.coverage
    predicted = validation.predicted
    references = {"spectrum": validation.reference.get("spectrum")}
    references |= dict(zip(model.targets.scalars, validation.reference["scalars"].T, strict=True))
    for column, (name, reference) in enumerate(references.items()):
        if reference is None or np.isnan(reference).all():
            continue
        ratios = np.abs(predicted[name] - reference) / predicted[f"{name}_std"].clip(min=1e-30)
        count = len(ratios)  # the conformal correction widens the intervals of a small set
        factor = np.nanquantile(ratios, min(0.99, coverage * (count + 1) / count))
        factor = max(1e-3, factor / NormalDist().inv_cdf((1 + coverage) / 2))
        predicted[f"{name}_std"] *= factor
        with torch.no_grad():
            model.network.calibration[column] *= float(factor)
    if "novelty" in predicted:
        model.card.domain.novelty = float(np.quantile(predicted["novelty"], FAMILIAR))
    if model.targets.grid:
        model.card.domain.uncertainty = UNUSUAL * float(
            np.quantile(relative_uncertainty(predicted), 0.99)
        )
