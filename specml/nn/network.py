"""An encoder with its heads: from a batch to predictions in the data's own units."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.encoders import Encoding
from specml.nn.heads import Outputs
from specml.nn.layers import Batch, mlp, zeroed
from specml.nn.novelty import Novelty
from specml.nn.predictor import Predictor

HIDDEN = 64
SCALAR_DOUBT, SPECTRUM_DOUBT = 0.3, 0.1  # relative error bars before any training
BANDS = 32  # a spectrum's uncertainty varies smoothly, over this many knots


class Correction(nn.Module):
    """Δ-learning that stays positive: a baseline, shifted and blurred by a learned filter, is mixed
    with the network's own spectrum point by point.
    """

    def __init__(self, points: int) -> None:
        super().__init__()
        reach = max(1, points // 30)
        self.filter = nn.Parameter(-torch.arange(-reach, reach + 1.0).abs().clamp(max=1))
        self.gains = nn.Parameter(torch.tensor([[-0.3], [0.0]]).repeat(1, points))

    def forward(self, own: Tensor, baseline: Tensor) -> Tensor:
        weights = (8 * self.filter).softmax(0)[None, None]
        moved = functional.conv1d(baseline[:, None], weights, padding="same")[:, 0].float()
        gains = (5 * self.gains).exp()
        return gains[0] * own + gains[1] * moved


class Network(Predictor):
    """A spectrum is its head's unit-sum shape times the scale α. log α is regressed like a scalar,
    after the power of the atom count that fits the data: near 1 for absolute intensities.
    A head that `is_absolute` gives its own α, which the regression only corrects.
    """

    def __init__(
        self,
        encoder: nn.Module,
        head: nn.Module | None,
        outputs: Outputs,
        readout: Sequence[int] = (HIDDEN,),
        landmarks: int = 0,
    ) -> None:
        super().__init__(outputs)
        self.encoder, self.head = encoder, head
        assert isinstance(encoder.width, int)
        width, count = encoder.width + getattr(head, "clues", 0), 1 + len(outputs.scalars)
        self.absolute = getattr(head, "is_absolute", False)
        self.regressor = zeroed(mlp(width, *readout, count))
        self.doubt = zeroed(mlp(width + BANDS * bool(head), HIDDEN, BANDS + count - 1))
        self.novelty = Novelty(encoder.width, landmarks, BANDS + count - 1) if landmarks else None
        self.correction = Correction(len(outputs.grid or ())) if outputs.baseline else None

    @property
    def shapes(self) -> dict[str, list[int]]:
        shapes = super().shapes
        shapes |= {"novelty": []} if self.novelty else {}
        return shapes | ({"partners": shapes["scalars"]} if hasattr(self.encoder, "ranks") else {})

    def forward(self, batch: Batch) -> Batch:
        return self.decode(self.encode(batch), batch)

    def encode(self, batch: Batch) -> Encoding:
        encoding = self.encoder(batch)
        return encoding if isinstance(encoding, Encoding) else Encoding(encoding)

    def decode(self, encoding: Encoding, batch: Batch) -> Batch:
        predicted = self.head(encoding, batch) if self.head else {}
        clues = [encoding.molecules, *([predicted.pop("clues")] if "clues" in predicted else [])]
        values = self.regressor(torch.cat(clues, 1)).float() * self.deviation
        values = values + self._anchors(predicted, len(values))
        predicted |= {"scalars": values[:, 1:]} | encoding.predicted
        if self.head:
            total = predicted["spectrum"].sum(1, keepdim=True)
            shape = predicted["spectrum"] / total
            extent = total if self.absolute else batch["size"][:, None] ** self.size_power
            scale = values[:, :1].exp() * extent
            predicted["spectrum"] = shape * scale
            if self.correction:
                predicted["spectrum"] = self.correction(predicted["spectrum"], batch["baseline"])
            if "tensor" in predicted:
                predicted["tensor"] = predicted["tensor"] * (scale / total)[:, None]
            clues.append(functional.adaptive_avg_pool1d(shape * shape.shape[1], BANDS).sqrt())
        # The doubts watch the rest of the network without steering it.
        doubts = self.doubt(torch.cat(clues, 1).detach()).float().clamp(-8, 8)
        if self.novelty:
            predicted["novelty"] = self.novelty(encoding.molecules.detach())
            doubts = self.novelty.widened(doubts, predicted["novelty"])
        doubts = doubts.exp() * self.calibration[[0] * BANDS + list(range(1, len(self.mean)))]
        predicted["scalars_std"] = SCALAR_DOUBT * self.deviation[1:] * doubts[:, BANDS:]
        if self.head:
            spectrum = predicted["spectrum"].detach()
            relative = functional.interpolate(
                doubts[:, None, :BANDS], spectrum.shape[1], mode="linear"
            )
            floor = 0.01 * spectrum.mean(1, keepdim=True)
            predicted["spectrum_std"] = SPECTRUM_DOUBT * relative[:, 0] * (spectrum + floor)
        return predicted

    @torch.no_grad()
    def fit_novelty(self, training: Batch, validation: Batch) -> None:
        assert self.novelty
        doubts: list[Tensor] = []
        with self.eval().doubt.register_forward_hook(lambda _, inputs, out: doubts.append(out)):
            self(validation)
        self.novelty.fit(
            self.encode(training).molecules, self.encode(validation).molecules, doubts[0]
        )

    def _anchors(self, predicted: Batch, count: int) -> Tensor:
        """What the regression corrects: the head's estimate where it has one, or else the mean."""
        anchors = self.mean.repeat(count, 1)
        estimates = {key: predicted.pop(key) for key in list(predicted) if key.startswith("anchor")}
        for column, name in enumerate(self.outputs.scalars, 1):
            in_electronvolts = 1 < self.mean[column] < 20  # a user's own column may not be
            if f"anchor {name}" in estimates and in_electronvolts:
                anchors[:, column] = estimates[f"anchor {name}"]
        return anchors

    @torch.no_grad()
    def standardise(
        self, sizes: Tensor, spectra: Tensor | None, scalars: Tensor, loss: str
    ) -> None:
        super().standardise(sizes, spectra, scalars, loss)
        if callable(start_from := getattr(self.head, "start_from", None)):
            start_from(self.mean_spectrum / self.mean_spectrum.sum())
        if self.absolute:
            self.mean[0] = 0
