"""All that a model file holds beside its tensors."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from specml.models.domain import Domain
from specml.recipes import Recipe
from specml.targets import Targets

FORMAT_VERSION = 3


class Card(BaseModel):
    model_config = ConfigDict(extra="forbid")
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    targets: Targets
    domain: Domain
    features: list[str] = []  # the descriptors that were selected, best first
    pretrained: "Card | None" = None  # of the frozen network that a regressor builds on
    level: str = ""  # of theory of the training data
    scores: dict[str, Any] = {}
    provenance: dict[str, Any] = {}  # free text and figures: the data, its credit, the command
