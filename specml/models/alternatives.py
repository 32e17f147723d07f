"""The shipped models that could stand in for one that refuses or doubts a molecule."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from specml.data.environments import has_chromophore
from specml.data.sample import Sample
from specml.errors import InputError
from specml.models.card import Card
from specml.models.domain import Domain
from specml.models.file import SHIPPED, read_model
from specml.recipes import REPRESENTATIONS
from specml.recipes.defaults import DEFAULT_MODEL
from specml.spectra.kinds import ABSORPTION, EMISSION
from specml.spectra.units import convert
from specml.targets import Targets

UV_VIS = (200, 800)  # nm: the window of a model of band positions


class Alternatives:
    """The shipped cards are read only once a molecule needs them."""

    def __init__(self, domain: Domain, targets: Targets) -> None:
        self.domain, self.targets = domain, targets

    def advice(self, sample: Sample) -> list[str]:
        """A note that names the first model whose domain holds the molecule, if there is one."""
        if not sample.facts or sample.cell is not None:
            return []
        if sample.error and _within(self.domain, sample := replace(sample, error="")):
            return []  # the fault is not one that another model would mend
        for name, card in self.candidates:
            if _covers(card, sample):
                return [f"the model {name} covers it ({card.level})"]
        return []

    @cached_property
    def candidates(self) -> list[tuple[str, Card]]:
        """Those that predict the same kind of thing: the default first, then the most alike."""
        own, has_spectra = _windows(self.targets)[:1], bool(self.targets.spectra)
        found = [
            (name, card)
            for name, card in _shipped().items()
            if card.domain != self.domain
            and any(_overlap(a, b) for a in own for b in _windows(card.targets))
        ]
        return sorted(
            found, key=lambda c: (c[0] != DEFAULT_MODEL, bool(c[1].targets.spectra) != has_spectra)
        )


@cache
def _shipped() -> dict[str, Card]:
    paths = sorted(SHIPPED.glob("*.specml"), key=lambda path: path.stem)
    return {path.stem: read_model(path)[0] for path in paths}


def _windows(targets: Targets) -> list[tuple[str, float, float]]:
    """The kind and the range in eV of each spectrum, and then of any band positions."""
    axes = [(each.kind, each.grid.points_in("eV")) for each in targets.spectra]
    bands = [kind for kind in (ABSORPTION, EMISSION) if targets.band(kind)[0]]
    axes += [(kind, convert(UV_VIS, "nm", "eV")) for kind in bands]
    return [(kind, np.min(axis), np.max(axis)) for kind, axis in axes]


def _overlap(a: tuple[str, float, float], b: tuple[str, float, float]) -> bool:
    """Whether they are of one kind, and share half of the narrower window."""
    return a[0] == b[0] and min(a[2], b[2]) - max(a[1], b[1]) > min(a[2] - a[1], b[2] - b[1]) / 2


def _within(domain: Domain, sample: Sample) -> bool:
    return not (domain.admit(sample).error or domain.reasons_outside(sample))


def _covers(card: Card, sample: Sample) -> bool:
    facts = sample.known
    if not _within(card.domain, sample):
        return False
    if not (card.targets.spectra or has_chromophore(facts.environments, facts.conjugation)):
        return False
    if not card.domain.traits:
        return True
    representation = REPRESENTATIONS.build(card.recipe.representation)
    try:
        return not card.domain.unusual_traits(representation.traits(representation(sample)))
    except InputError:
        return False
