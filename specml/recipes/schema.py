"""What a recipe may say. docs/recipes.md explains each key."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from specml.spectra import Grid, LineShape
from specml.spectra.grid import MAX_POINTS
from specml.spectra.kinds import parse_kind
from specml.spectra.spectrum import parse_quantity

OWN_ENCODER = "own"  # the recipe's name for a module that the user passed in
MOST_MEMBERS = 100  # of an ensemble
Kind = Annotated[str, AfterValidator(parse_kind)]
Fraction = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Part(BaseModel):
    """A registered name. The other keys are options, which its registry checks."""

    model_config = ConfigDict(extra="allow", frozen=True)
    name: str

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


class GridSettings(Section):
    start: NonNegativeFloat
    step: PositiveFloat
    count: int = Field(ge=1, le=MAX_POINTS)
    unit: str

    def build(self) -> Grid:
        return Grid.uniform(self.start, self.step, self.count, self.unit)


class SpectrumSettings(Section):
    grid: GridSettings | None = None
    quantity: Annotated[str, AfterValidator(parse_quantity)] | None = None
    line_shape: LineShape | None = None
    binned: bool = False
    component: Literal["average", "xx", "yy", "zz"] = "average"
    tensor: bool = False
    bins: PositiveInt | None = None
    bin_width: PositiveFloat | Literal["knuth"] | None = None
    regions: list[PositiveFloat] | None = None
    frequency_scale: float = Field(1.0, gt=0.5, lt=1.5)
    baseline_spectrum: bool = True


class SourceSettings(Section):
    weight: NonNegativeFloat = 1.0
    rows: PositiveInt | None = None
    offset: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_weight(cls, value: Any) -> Any:
        return {"weight": value} if isinstance(value, int | float) else value


class TargetSettings(SpectrumSettings):
    """Its own settings of a spectrum are for the first kind."""

    spectrum: bool = True
    kinds: list[Kind] | None = None
    by_kind: dict[Kind, SpectrumSettings] = {}
    levels: bool = False
    scalars: list[str] | None = None
    units: dict[str, str] = {}
    scalar_kinds: dict[str, Literal["scalar"] | Kind] = {}
    logarithmic: list[str] = []
    baselines: dict[str, str] = {}
    sources: dict[str, SourceSettings] = {}
    coverage: float = Field(0.9, gt=0, lt=1)
    one_family: bool = False


class SplitSettings(Section):
    method: Literal["auto", "given", "random", "scaffold", "size", "kfold"] = "auto"
    val: Fraction = 0.1
    test: Fraction = 0.1
    folds: int = Field(5, ge=2)
    fold: int = Field(0, ge=0)
    seed: int = Field(0, ge=0)
    train_size: PositiveInt | None = None


class SelectionSettings(Section):
    correlation: float = Field(0.9, gt=0, le=1)
    features: PositiveInt | None = 20


class TrainingSettings(Section):
    loss: str = "kl"
    metrics: list[str] = ["pearson"]
    epochs: PositiveInt = 60
    cpu_minutes: PositiveFloat | None = None
    patience: PositiveInt = 30
    batch_size: PositiveInt = 32
    accumulate: PositiveInt = 1
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 3e-3
    weight_decay: NonNegativeFloat = 0.01
    gradient_clip: PositiveFloat = 2.0
    scale_weight: NonNegativeFloat = 1.0
    scalar_weight: NonNegativeFloat = 0.2
    scalar_weights: dict[str, NonNegativeFloat] = {}
    region_weights: list[NonNegativeFloat] = []
    huber: PositiveFloat = 1.0
    level_weight: NonNegativeFloat = 1.0
    conformers: float = Field(0.0, ge=0, le=1)
    rotate: bool = False
    average: Fraction = 0.0
    checkpoint_activations: bool = False
    seed: int = Field(0, ge=0)


class Recipe(Section):
    name: str = "custom"
    description: str = ""
    representation: Part = Part(name="geometry")
    encoder: Part | None = None
    head: Part = Part(name="softmax")
    readout: list[PositiveInt] = [64]
    landmarks: int = Field(0, ge=0, le=100_000)
    ensemble: int = Field(1, ge=1, le=MOST_MEMBERS)
    pretrained: str | None = None
    regressor: Part | None = None
    selection: SelectionSettings | None = None
    target: TargetSettings = TargetSettings()
    split: SplitSettings = SplitSettings()
    training: TrainingSettings = TrainingSettings()
    fine_tuning: dict[str, Any] = {}  # dotted settings that apply when a model is fine-tuned

    @model_validator(mode="after")
    def _has_one_learner(self) -> "Recipe":
        if bool(self.encoder) == bool(self.regressor):
            raise ValueError("name either an encoder or a regressor")
        if self.regressor and (self.ensemble > 1 or self.target.sources):
            raise ValueError("ensembles and weighted sources are for networks")
        return self

    @property
    def conformer_share(self) -> float:
        """`training.conformers`, where neither the frame nor a density matters."""
        applies = (self.representation.name, self.target.component) == ("geometry", "average")
        return self.training.conformers * applies
