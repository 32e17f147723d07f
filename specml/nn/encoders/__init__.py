"""Encoders: from a batch to features of each molecule. A new file here registers itself.

An encoder is built as `Encoder(inputs, **options)`. It has a `width`, and returns either a tensor
[molecules, width] or an `Encoding`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from specml.errors import InputError
from specml.nn.layers import Batch
from specml.nn.pooling import Kind, Pooling


@dataclass(frozen=True)
class Inputs:
    """What an encoder may know of its input before it sees any."""

    options: dict[str, Any]  # of the representation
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
