"""Networks for the waters of a periodic box."""

from itertools import pairwise
from typing import Literal

from pydantic import PositiveInt
from torch import Tensor, nn

from specml.nn.encoders import Encoding, Inputs
from specml.nn.layers import Batch, Standardise, mlp, zeroed
from specml.recipes import ENCODERS
from specml.recipes.schema import Fraction

ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU, "sigmoid": nn.Sigmoid, "leaky-relu": nn.LeakyReLU}
TYPICAL, DECAY = 6.0, 3.0  # mHartree at a contact of 1.8 Å, and its fall per Å


@ENCODERS.register("soap-mlp")
class SoapMLP(nn.Module):
    representation = "soap"

    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 50,
        layers: PositiveInt = 2,
        activation: Literal["tanh", "relu", "sigmoid", "leaky-relu"] = "tanh",
        dropout: Fraction = 0.0,
        batch_norm: bool = False,
    ) -> None:
        super().__init__()
        self.width, self.standardise = hidden, Standardise("vector", inputs["vector"])
        self.layers = nn.Sequential()
        for a, b in pairwise([inputs["vector"], *[hidden] * layers]):
            norm = nn.BatchNorm1d(b) if batch_norm else nn.Identity()
            self.layers.extend(
                [nn.Linear(a, b), norm, ACTIVATIONS[activation](), nn.Dropout(dropout)]
            )

    def forward(self, batch: Batch) -> Tensor:
        return self.layers(self.standardise(batch))


@ENCODERS.register("water-pairs")
class WaterPairs(nn.Module):
    """The energy of each candidate pair, as a learned factor on an exponential."""

    representation, head, width = "water-pairs", "strongest-pairs", 0

    def __init__(self, inputs: Inputs, hidden: PositiveInt = 64, layers: PositiveInt = 2) -> None:
        super().__init__()
        features = inputs["pair_features"]
        self.standardise = Standardise("pair_features", features)
        self.contact = inputs["pair_features.contact"]
        self.factor = zeroed(mlp(features, *[hidden] * layers, 1))

    def forward(self, batch: Batch) -> Encoding:
        contacts, present = batch["pair_features"][..., self.contact], batch["partners"] >= 0
        factors = self.factor(self.standardise(batch))[..., 0].float()
        energies = -TYPICAL * (factors.clamp(max=3) + DECAY * (1.8 - contacts)).exp() * present
        return Encoding(energies.new_zeros(len(energies), 0), pairs=energies)
