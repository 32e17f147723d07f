"""Scale a model's error bars, so that its intervals cover as many values as they claim."""

from statistics import NormalDist

import numpy as np
import torch

from specml.data.dataset import Dataset
from specml.models.model import Model
from specml.models.scores import Comparison

FAMILIAR = 0.99  # the share of validation molecules whose novelty is within the domain
UNUSUAL = 1.5  # times the uncertainty that 99% of validation molecules stay under


def calibrate(model: Model, data: Dataset | Comparison) -> None:
    """A comparison's own error bars are scaled too."""
    validation = data if isinstance(data, Comparison) else Comparison(model, data)
    coverage, predicted = model.recipe.target.coverage, validation.predicted
    for column, target in enumerate(model.targets.columns):
        own, std, reference = validation.of(target)
        ratios = np.abs(own - reference) / std.clip(min=1e-30)
        if not (count := (~np.isnan(ratios)).reshape(len(ratios), -1).any(1).sum()):
            continue
        # The conformal correction widens the intervals of a small set.
        factor = np.nanquantile(ratios, min(0.99, coverage * (count + 1) / count))
        factor = max(1e-3, factor / NormalDist().inv_cdf((1 + coverage) / 2))
        std *= factor
        if column == 0:
            predicted["relative_uncertainty"] *= factor
        with torch.no_grad():
            model.network.calibration[column] *= float(factor)
    if model.recipe.landmarks:
        model.card.domain.novelty = float(np.quantile(predicted["novelty"], FAMILIAR))
    if model.targets.spectra:
        usual = np.quantile(predicted["relative_uncertainty"], 0.99)
        model.card.domain.uncertainty = UNUSUAL * float(usual)
