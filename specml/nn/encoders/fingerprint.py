"""A perceptron on a fingerprint, for data sets too small to learn features from."""

from pydantic import PositiveInt
from torch import Tensor, nn

from specml.nn.encoders import Inputs
from specml.nn.layers import Batch, mlp
from specml.recipes import ENCODERS
from specml.recipes.schema import Fraction

GAIN = 8  # brings the few entries that are set to the scale of one


@ENCODERS.register("fingerprint-mlp")
class FingerprintMLP(nn.Module):
    representation = "fingerprint"

    def __init__(self, inputs: Inputs, hidden: PositiveInt = 240, dropout: Fraction = 0.3) -> None:
        super().__init__()
        self.width = hidden
        self.layers = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(4 * inputs["bits"], hidden),
            nn.SiLU(),
            nn.Dropout(dropout),
        )

    def forward(self, batch: Batch) -> Tensor:
        return self.layers(GAIN * batch["fingerprint"])


@ENCODERS.register("ecfp-mlp")
class EcfpMLP(nn.Module):
    representation = "ecfp"

    def __init__(
        self, inputs: Inputs, hidden: tuple[PositiveInt, ...] = (512, 256), dropout: Fraction = 0.1
    ) -> None:
        super().__init__()
        self.width = hidden[-1]
        self.layers = nn.Sequential(nn.Dropout(dropout), mlp(inputs["vector"], *hidden), nn.SiLU())

    def forward(self, batch: Batch) -> Tensor:
        return self.layers(batch["vector"])
