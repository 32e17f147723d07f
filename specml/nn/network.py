"""An encoder with its heads: from a batch to predictions in the data's own units."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from specml.nn.encoders import Encoding
from specml.nn.heads import Head, Output
from specml.nn.layers import Batch, single_precision
from specml.nn.objective import Objective
from specml.nn.predictor import Predictor
from specml.nn.readout import Readout
from specml.nn.uncertainty import Uncertainty, combined
from specml.recipes.schema import TrainingSettings
from specml.targets import Targets


class Network(Predictor):
    def __init__(
        self,
        encoder: nn.Module,
        heads: Sequence[Head],
        targets: Targets,
        readout: Sequence[int] = (64,),
        landmarks: int = 0,
    ) -> None:
        super().__init__(targets)
        assert isinstance(encoder.width, int)
        self.encoder = encoder
        self.heads: Sequence[Head] = nn.ModuleList(heads)  # type: ignore[assignment]
        width = encoder.width + sum(head.auxiliary_width for head in heads)
        scales = {each.name: head.scale for head in heads for each in head.targets.spectra}
        self.readout = Readout(width, readout, targets, scales)
        self.uncertainty = Uncertainty(width, encoder.width, targets, landmarks)

    @property
    def networks(self) -> list["Network"]:
        return [self]

    def encode(self, batch: Batch) -> Encoding:
        encoding = self.encoder(batch)
        return encoding if isinstance(encoding, Encoding) else Encoding(encoding)

    def decode(self, encoding: Encoding, batch: Batch) -> tuple[Tensor, Output]:
        """The features of each molecule, and the outputs of all the heads together."""
        features, whole = [encoding.molecules], Output({})
        for output in (head(encoding, batch) for head in self.heads):
            whole.arrays.update(output.arrays)
            whole.estimates.update(output.estimates)
            whole.scalars.update(output.scalars)
            whole.stds.update(output.stds)
            if output.auxiliary_features is not None:
                features.append(output.auxiliary_features)
        return torch.cat(features, 1), whole

    def uncalibrated(self, batch: Batch) -> Batch:
        encoding = self.encode(batch)
        features, output = self.decode(encoding, batch)
        predicted = self.readout(features, output, batch, self.statistics)
        log_stds = self.uncertainty.log_stds(features, output.arrays)
        deviations = self.statistics.of_scalars[1]
        usual = self.uncertainty.usual_stds(predicted, deviations, output.stds)
        given = {f"{k}_std": v for k, v in output.stds.items() if k in output.arrays}
        return predicted | self.uncertainty(log_stds, encoding.molecules, usual) | given

    def losses(
        self, predicted: Batch, batch: Batch, settings: TrainingSettings
    ) -> tuple[Tensor, Tensor]:
        """For each row, the loss of the predictions and that of their error bars."""
        statistics, deviations = self.statistics, self.statistics.of_scalars[1]
        by_spectrum = map(statistics.by_spectrum, (statistics.deviation, statistics.baseline_loss))
        objective = Objective(settings, deviations, *by_spectrum)
        with torch.autocast(deviations.device.type, enabled=False), single_precision():
            total = objective.scalars(self.targets.scalars, predicted, batch)
            for head in self.heads:
                total = total + sum(head.losses(predicted, batch, objective).values())
            weights = batch.get("weight", 1)
            return weights * total, weights * self.uncertainty.loss(predicted, batch, deviations)

    @torch.no_grad()
    def fit_novelty(self, training: Sequence[Batch], validation: Sequence[Batch]) -> None:
        assert self.uncertainty.novelty
        self.eval()
        encodings = [self.encode(batch) for batch in validation]
        decoded = map(self.decode, encodings, validation)
        self.uncertainty.novelty.fit(
            torch.cat([self.encode(batch).molecules for batch in training]),
            torch.cat([encoding.molecules for encoding in encodings]),
            torch.cat([self.uncertainty.log_stds(x, output.arrays) for x, output in decoded]),
        )


class Ensemble(Predictor):
    """Networks that were trained from different seeds. Their spread widens the error bars."""

    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__(members[0].targets)
        self.members = nn.ModuleList(members)

    @property
    def networks(self) -> list[nn.Module]:
        return list(self.members)

    def uncalibrated(self, batch: Batch) -> Batch:
        return combined([member(batch) for member in self.members])
