"""Encoders: from a batch to features of each molecule. A new file here registers itself.

An encoder is built as `Encoder(inputs, **options)`. It has a `width`, and returns either a tensor
[molecules, width] or an `Encoding`. It may name the `representation` and the `head` that it needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from specml.errors import InputError
from specml.nn.layers import Batch, Standardise
from specml.nn.pooling import Kind, Pooling


@dataclass(frozen=True)
class Inputs:
    """What an encoder may know of its input before it sees any."""

    options: dict[str, Any]  # of the representation, with its `widths` and `columns`
    elements: list[int]  # atomic numbers in the training data

    def __getitem__(self, option: str) -> Any:
        if option not in self.options:
            raise InputError(f"this encoder needs a representation that has a {option}")
        return self.options[option]


@dataclass(frozen=True)
class Encoding:
    molecules: Tensor  # [molecules, width]
    atoms: Tensor | None = None  # [atoms, features]
    vectors: Tensor | None = None  # [atoms, 3, features], turning with the molecule
    pairs: Tensor | None = None  # of the pairs that each row takes part in


class GraphInputs(nn.ModuleList):
    """A bond graph's atom features, bond features and conditions, standardised.

    The atoms of a PAH are so alike that a network learns little from them as they are.
    """

    def __init__(self, inputs: Inputs) -> None:
        names = ("atom_features", "bond_features", "conditions")
        super().__init__(Standardise(name, inputs[name], floor=0.2) for name in names)

    def forward(self, batch: Batch) -> list[Tensor]:
        return [standardise(batch) for standardise in self]


class AtomEncoder(nn.Module):
    """An encoder that pools features of atoms. Subclasses write `atoms`."""

    representation = "geometry"

    def __init__(self, atom_width: int, pooling: Sequence[Kind] = ("mean",)) -> None:
        super().__init__()
        self.pooling = Pooling(atom_width, pooling)
        self.atom_width, self.width = atom_width, self.pooling.width

    def atoms(self, batch: Batch) -> Tensor:
        """[atoms, atom_width]"""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Encoding:
        atoms = self.atoms(batch)
        return Encoding(self.pooling(atoms, batch), atoms)
