"""3D convolutional networks on the valence density."""

from itertools import pairwise

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.encoders import Encoding, Inputs
from specml.nn.encoders.schnet import SchNet
from specml.nn.layers import Batch, Blocks, add_constants
from specml.recipes import ENCODERS
from specml.recipes.schema import Fraction


@ENCODERS.register("density-cnn-paper")
class PaperCNN(nn.Module):
    """The network of Dhanpal and others, as in their code. Its last maps are flattened."""

    representation = "density"

    def __init__(
        self,
        inputs: Inputs,
        layers: PositiveInt = 7,
        kernel: PositiveInt = 15,
        base: PositiveInt = 8,
        dropout: Fraction = 0.2,
    ) -> None:
        super().__init__()
        channels = [1, *(base * min(2**layer, 32) for layer in range(layers))]
        self.blocks = Blocks(
            nn.Sequential(
                nn.Conv3d(before, after, kernel, padding=kernel // 2),
                nn.GroupNorm(base, after),
                nn.ReLU(),
                nn.MaxPool3d(2, stride=1, padding=1),
                _AveragePool(2, padding=1),
                nn.Dropout(dropout),
            )
            for before, after in pairwise(channels)
        )
        shape = torch.tensor(inputs["shape"], device="cpu")
        for _ in range(layers):
            shape = (shape + 1) // 2 + 1
        self.width = channels[-1] * int(shape.prod())

    def forward(self, batch: Batch) -> Tensor:
        x = batch["density"][:, None]
        x = x / x.amax((2, 3, 4), keepdim=True)
        for block in self.blocks.runners():
            x = block(x)
        return x.flatten(1)


class _AveragePool(nn.AvgPool3d):
    """The CPU has this only in float32."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.float())


class Stage(nn.Module):
    """Halve the grid, then refine it with a residual convolution."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.shrink = nn.Conv3d(before, after, 4, stride=2, padding=1, bias=False)
        self.refine = nn.Conv3d(after, after, 3 if before > 2 else 1, padding="same", bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = functional.silu(self.shrink(x))
        return x + functional.silu(self.refine(x))


@ENCODERS.register("density-cnn")
class DensityCNN(nn.Module):
    """A small CNN whose maps are summed over space, as intensity adds up over a molecule.

    It has no biases, so empty space stays empty, and the size of the box does not matter.
    """

    representation = "density"

    def __init__(self, inputs: Inputs, channels: tuple[PositiveInt, ...] = (32, 48, 80)) -> None:
        super().__init__()
        self.blocks = Blocks(Stage(a, b) for a, b in pairwise((2, *channels)))
        for weight in self.blocks.parameters():
            nn.init.kaiming_normal_(weight)
        self.width = sum(channels)
        self.norm = nn.LayerNorm(self.width)

    def maps(self, density: Tensor) -> list[Tensor]:
        # The second channel brings out the thin outskirts, where the diffuse states live.
        x = torch.stack([4 * density, torch.asinh(100 * density) / 4], 1)
        maps = [x.contiguous(memory_format=torch.channels_last_3d)]
        for block in self.blocks.runners():
            maps.append(block(maps[-1]))
        return maps[1:]

    def pool(self, maps: list[Tensor], density: Tensor) -> Tensor:
        electrons = density.sum((1, 2, 3))[:, None]
        sums = [4.0**n * x.sum((2, 3, 4), dtype=torch.float32) for n, x in enumerate(maps)]
        return self.norm(torch.cat(sums, 1) / electrons)

    def forward(self, batch: Batch) -> Tensor:
        return self.pool(self.maps(batch["density"]), batch["density"])


@ENCODERS.register("fusion")
class Fusion(nn.Module):
    """SchNet, whose atoms start from the CNN's maps at their positions, beside the CNN itself."""

    representation = "density+geometry"
    half_box: Tensor

    def __init__(
        self,
        inputs: Inputs,
        channels: tuple[PositiveInt, ...] = (32, 48, 80),
        hidden: PositiveInt = 64,
        interactions: PositiveInt = 6,
    ) -> None:
        super().__init__()
        self.cnn, self.schnet = DensityCNN(inputs, channels), SchNet(inputs, hidden, interactions)
        self.onto_atoms = nn.Linear(self.cnn.width, hidden)
        self.width = self.cnn.width + self.schnet.width
        add_constants(self, half_box=torch.tensor(inputs["shape"]) * inputs["spacing"] / 2)

    def forward(self, batch: Batch) -> Encoding:
        maps = self.cnn.maps(batch["density"])
        places = (batch["positions"] / self.half_box).flip(1).split(batch["size"].tolist())
        padded = nn.utils.rnn.pad_sequence(list(places), batch_first=True)[:, :, None, None]
        real = torch.arange(padded.shape[1], device=padded.device) < batch["size"][:, None]
        local = [functional.grid_sample(x.float(), padded, align_corners=False) for x in maps]
        start = self.onto_atoms(torch.cat(local, 1).flatten(2).mT[real])
        atoms = self.schnet.interact(self.schnet.embedding(batch["numbers"]) + start, batch)
        pooled = [self.cnn.pool(maps, batch["density"]), self.schnet.pooling(atoms, batch)]
        return Encoding(torch.cat(pooled, 1), atoms)
