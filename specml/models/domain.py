"""The molecules that a model has grounds to speak about."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from specml.data.elements import SYMBOLS
from specml.data.sample import Sample


class Domain(BaseModel):
    model_config = ConfigDict(extra="forbid")
    elements: list[int]
    heavy_atoms: tuple[int, int]
    charges: list[int]
    radicals: bool
    fragments: int
    uncertainty: float | None = None  # a spectrum's relative deviation, past all but a few in val
    traits: dict[str, float] = {}  # the least share of each, if the model keeps to one family
    novelty: float | None = None  # how unlike the training molecules all but a few in val are

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Domain":
        facts = [sample.known for sample in samples]
        sizes = [fact.heavy_atoms for fact in facts]
        return cls(
            elements=sorted({number for fact in facts for number in fact.elements}),
            heavy_atoms=(min(sizes), max(sizes)),
            charges=sorted({sample.charge for sample in samples}),
            radicals=sum(fact.radical for fact in facts) > 0.01 * len(facts),  # not a stray few
            fragments=max(fact.fragments for fact in facts),
        )

    def __str__(self) -> str:
        return (
            f"{_symbols(self.elements)}; {self.heavy_atoms[0]} to {self.heavy_atoms[1]} heavy atoms"
        )

    def admit(self, sample: Sample, most_atoms: float = np.inf) -> Sample:
        """The sample, failed if nothing at all can be said about it."""
        if sample.facts and sample.facts.atoms > most_atoms:
            return sample.failed(
                f"{sample.facts.atoms} atoms, but this model's limit is {most_atoms}"
            )
        if sample.facts and (unseen := sorted(set(sample.facts.elements) - set(self.elements))):
            known = _symbols(self.elements)
            return sample.failed(
                f"the model never saw the element {_symbols(unseen)}, only {known}"
            )
        return sample

    def doubts(self, sample: Sample, uncertainty: float = 0.0, novelty: float = 0.0) -> list[str]:
        """The reasons why a prediction is out of the domain."""
        facts, (fewest, most) = sample.known, self.heavy_atoms
        spread = f"±{uncertainty:.0%}" if uncertainty < 1 else "over ±100%"
        reasons = {
            f"size: {facts.heavy_atoms} heavy atoms, but trained on {fewest} to {most}": (
                not fewest <= facts.heavy_atoms <= most
            ),
            f"charge {sample.charge:+}, but trained on {', '.join(map(str, self.charges))}": (
                sample.charge not in self.charges
            ),
            "a radical (or hydrogens or a charge are missing), but trained on closed shells": (
                facts.radical and not self.radicals
            ),
            f"{facts.fragments} separate fragments, but trained on at most {self.fragments}": (
                facts.fragments > self.fragments
            ),
            f"unusually uncertain: {spread}": uncertainty > (self.uncertainty or 1e9),
            "unfamiliar chemistry": novelty > (self.novelty or np.inf),
        }
        return [reason for reason, applies in reasons.items() if applies]

    def strangeness(self, traits: dict[str, float]) -> list[str]:
        """The ways in which a molecule is not of the model's family."""
        return [
            f"{share:.0%} of its atoms are {name}, but at least {self.traits[name]:.0%} in training"
            if name in self.traits
            else f"no training molecule has {name}"
            for name, share in traits.items()
            if share < self.traits.get(name, np.inf) - 1e-6
        ]


def _symbols(numbers: list[int]) -> str:
    return ", ".join(SYMBOLS[number] for number in numbers)
