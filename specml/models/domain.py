"""The molecules that a model has grounds to speak about."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from specml.data.elements import METALS, SYMBOLS
from specml.data.environments import element_of, in_words, paths
from specml.data.sample import Facts, Features, Sample
from specml.errors import some

HANDFUL = 7  # what no more training molecules than this have is outside the domain
BUDGET = 0.01  # the share of new molecules, of the training kind, that each check may flag
USUAL = 0.1  # the share of complexes or mixtures from which a model is one for them


class Domain(BaseModel):
    model_config = ConfigDict(extra="forbid")
    elements: list[int]  # every one that was seen: any other is an error
    heavy_atoms: tuple[int, int]
    charges: list[int]
    radicals: bool
    fragments: int
    conjugation: tuple[int, int] | None = None  # atoms in the largest conjugated system
    environments: tuple[str, ...] = ()  # the common paths of one atom, then of two and of three
    metals: list[int] = []  # whose complexes are in the domain
    uncertainty: float | None = None  # a spectrum's relative deviation, past all but a few in val
    traits: dict[str, tuple[float, float]] = {}  # the range of each, if it keeps to one family
    novelty: float | None = None  # how unlike the training molecules all but a few in val are

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Domain":
        """Each molecule counts once, however many rows or sources it is in."""
        molecules = {(sample.known.skeleton, sample.charge): sample.known for sample in samples}
        facts = [_with_environments(fact) for fact in molecules.values()]
        elements = sorted({number for fact in facts for number in fact.elements})
        described = [fact for fact in facts if fact.environments]
        complexes = np.mean([not METALS.isdisjoint(fact.elements) for fact in facts])
        sizes = [fact.heavy_atoms for fact in facts]
        charges = [{charge} for _, charge in molecules]
        return cls(
            elements=elements,
            heavy_atoms=(min(filter(None, sizes), default=0), _usual_range(sizes)[1]),
            charges=sorted(_common(charges) or set.union(*charges)),
            radicals=sum(fact.radical for fact in facts) > BUDGET * len(facts),
            fragments=np.quantile([fact.fragments for fact in facts], 1 - USUAL, method="higher"),
            conjugation=_usual_range([f.conjugation for f in described]) if described else None,
            environments=_common_paths(described) if described else (),
            metals=sorted(METALS.intersection(elements)) if complexes >= USUAL else [],
        )

    def with_traits(self, found: Iterable[Features], margins: Mapping[str, float]) -> "Domain":
        """With the range of each of a representation's traits, widened by its margin."""
        ranges = dict(self.traits)
        for traits in found:
            for name, values in traits.items():
                margin, (low, high) = margins.get(name, 0), ranges.get(name, (np.inf, -np.inf))
                low, high = min(low, values.min() - margin), max(high, values.max() + margin)
                ranges[name] = float(low), float(high)
        return self.model_copy(update={"traits": ranges})

    def including(self, parent: "Domain") -> "Domain":
        """With all that the model's parent knew. One from an old file lists no environments."""

        def span(*ranges: tuple[float, float] | None) -> tuple[float, float] | None:
            ends = [end for each in ranges for end in each or ()]
            return (min(ends), max(ends)) if all(ranges) else None

        lists = ("elements", "charges", "metals")
        update = {name: sorted({*getattr(self, name), *getattr(parent, name)}) for name in lists}
        known = zip(self.environments, parent.environments, strict=False)
        return self.model_copy(
            update=update
            | {
                "heavy_atoms": span(self.heavy_atoms, parent.heavy_atoms),
                "conjugation": span(self.conjugation, parent.conjugation),
                "traits": parent.traits,  # `with_traits` widens them
                "radicals": self.radicals or parent.radicals,
                "fragments": max(self.fragments, parent.fragments),
                "environments": tuple(" ".join(sorted({*f"{a} {b}".split()})) for a, b in known),
            }
        )

    def __str__(self) -> str:
        kinds = self.environments[0].split() if self.environments else ()
        common = {1, *map(element_of, kinds)} if kinds else set(self.elements)
        listed = [z for z in self.elements if z in common and (z not in METALS or z in self.metals)]
        return f"{_symbols(listed)}; {self.heavy_atoms[0]} to {self.heavy_atoms[1]} heavy atoms"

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
        if sample.facts and not sample.facts.environments:
            return replace(sample, facts=_with_environments(sample.facts))
        return sample

    def reasons_outside(
        self, sample: Sample, uncertainty: float = 0.0, novelty: float = 0.0
    ) -> list[str]:
        """The reasons why a prediction is out of the domain."""
        facts, (fewest, most), reasons = sample.known, self.heavy_atoms, []
        if metals := sorted(METALS.intersection(facts.elements).difference(self.metals)):
            reasons.append(f"a metal compound ({_symbols(metals)}), but trained on organic ones")
        if not fewest <= facts.heavy_atoms <= most:
            reasons.append(
                f"size: {facts.heavy_atoms} heavy atoms, but the domain has {fewest} to {most}"
            )
        low, high = self.conjugation or (0, np.inf)
        if facts.environments and not low <= facts.conjugation <= high:
            reasons.append(
                f"{facts.conjugation} atoms in its largest conjugated system, "
                f"but the domain has {low} to {high}"
            )
        if sample.charge not in self.charges:
            known = ", ".join(map(str, self.charges))
            reasons.append(f"charge {sample.charge:+}, but trained on {known}")
        if facts.radical and not (self.radicals or metals):
            reasons.append(
                "a radical (or hydrogens or a charge are missing), but trained on closed shells"
            )
        # A complex may be drawn as ions.
        if facts.fragments > self.fragments and set(self.metals).isdisjoint(facts.elements):
            reasons.append(
                f"a mixture of {facts.fragments} fragments, but trained on at most {self.fragments}"
            )
        if rare := [] if metals else self.rare_environments(facts):
            reasons.append(f"few or no training molecules have {some(rare, 3)}")
        if uncertainty > (self.uncertainty or np.inf):
            spread = f"±{uncertainty:.0%}" if uncertainty < 1 else "over ±100%"
            reasons.append(f"unusually uncertain: {spread}")
        if novelty > (self.novelty or np.inf):
            reasons.append("unfamiliar chemistry")
        return reasons

    def rare_environments(self, facts: Facts) -> list[str]:
        """Only the shortest: a rare atom makes each of its bonds rare."""
        rare = {p for each in facts.environments.split() for p in _rare(each, self.environments)}
        return [in_words(path) for length, path in sorted(rare) if length == min(rare)[0]]

    def unusual_traits(self, traits: Features) -> dict[str, np.ndarray]:
        """Each reason, with the rows that it applies to."""
        reasons = {}
        for name in filter(traits.__contains__, self.traits):
            (low, high), values = self.traits[name], traits[name]
            sides = {f"under {low:.3g}": low - values, f"over {high:.3g}": values - high}
            for side, excess in sides.items():
                if (excess > 1e-6).any():
                    reasons[f"the {name} is {side}, unlike in training"] = excess > 1e-6
        return reasons


def _with_environments(facts: Facts) -> Facts:
    """A data set of an earlier format did not store them. Without RDKit it goes without."""
    if not facts.environments and facts.skeleton and not facts.skeleton.startswith("box"):
        with suppress(ImportError):
            from specml.data.chemistry import environments_of

            environments, conjugation = environments_of(facts.connectivity)
            return replace(facts, environments=environments, conjugation=conjugation)
    return facts


def _usual_range(sizes: list[int]) -> tuple[int, int]:
    """Without the few at either end."""
    ordered, few = sorted(sizes), min(HANDFUL, int(len(sizes) * BUDGET / 2))
    return ordered[few], ordered[-1 - few]


def _common(molecules: list[set[Any]]) -> set[Any] | None:
    """What more than a handful of molecules have, or None if the data is too varied to tell.

    A molecule that is left out shows how a new one would fare. The handful shrinks, down to none,
    until few enough of those are flagged.
    """
    counts = Counter(item for molecule in molecules for item in molecule)
    rarest = np.array([min(map(counts.__getitem__, m), default=np.inf) for m in molecules])
    for few in range(HANDFUL, -1, -1):
        if (rarest - 1 <= few).sum() + 1 <= BUDGET * len(molecules):
            return {item for item, count in counts.items() if count > few}
    return None


def _common_paths(facts: list[Facts]) -> tuple[str, ...]:
    """For as many lengths as the data can judge, and always for single atoms."""
    known: list[str] = []
    for length in range(3):
        found = [{p for each in f.environments.split() for p in paths(each)[length]} for f in facts]
        common = _common(found)
        if common is None and known:
            break
        known.append(" ".join(sorted(set.union(*found) if common is None else common)))
    return tuple(known)


@lru_cache(2**14)
def _rare(environment: str, known: tuple[str, ...]) -> list[tuple[int, str]]:
    lengths = enumerate(zip(paths(environment), known, strict=False))
    return [(n, p) for n, (own, common) in lengths for p in own if f" {p} " not in f" {common} "]


def _symbols(numbers: list[int]) -> str:
    return ", ".join(SYMBOLS[number] for number in numbers)
