"""Scale a model's error bars, so that 90% intervals cover 90% of validation values."""

import numpy as np
import torch

from specml.data.dataset import Dataset
from specml.models.model import Model, relative_uncertainty
from specml.models.scoring import Comparison
from specml.spectra.spectrum import Z90

UNUSUAL = 1.5  # times the uncertainty that 99% of validation molecules stay under


def calibrate(model: Model, data: Dataset) -> None:
    validation = Comparison(model, data)
    predicted = validation.predicted
    references = {"spectrum": validation.reference.get("spectrum")}
    references |= dict(zip(model.targets.scalars, validation.reference["scalars"].T, strict=True))
    for column, (name, reference) in enumerate(references.items()):
        if reference is None or np.isnan(reference).all():
            continue
        ratios = np.abs(predicted[name] - reference) / predicted[f"{name}_std"]
        count = len(ratios)  # the conformal correction widens the intervals of a small set
        factor = np.nanquantile(ratios, min(0.99, 0.9 * (count + 1) / count)) / Z90
        predicted[f"{name}_std"] *= factor
        with torch.no_grad():
            model.network.calibration[column] *= float(factor)
    if model.targets.grid:
        model.card.domain.uncertainty = UNUSUAL * float(
            np.quantile(relative_uncertainty(predicted), 0.99)
        )
