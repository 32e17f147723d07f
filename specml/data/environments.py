"""The kinds of atom in a molecule, their neighbours, and the size of its conjugated system.

All follow from connectivity alone, so every resonance form has the same. A kind is the element and
its number of neighbours, with an H if a heteroatom carries hydrogen: C3 is sp² carbon, and O2H
is hydroxyl.
"""

import re
from functools import cache, lru_cache
from itertools import combinations

from specml.data.elements import SYMBOLS

# The neighbours of a saturated atom. With fewer it has a p orbital. A heteroatom with just these
# lends a lone pair.
_SATURATED = {5: 4, 6: 4, 7: 3, 8: 2, 15: 3, 16: 2, 34: 2, 52: 2}
_TRANSPARENT = {"H1H", "C4", "C3", "C2", "N4", "N4H", "N3", "N3H", "O2", "O2H", "F1", "Cl1", "Si4"}
_NAMES = {"C4": "C(sp³)", "C3": "C(sp²)", "C2": "C(sp)", "O2": "O", "O2H": "OH", "O1": "O(oxo)"}
_NAMES |= {"N3": "N", "N3H": "NH", "N2": "N(imine)", "N1": "N(nitrile)", "S2": "S", "S2H": "SH"}
_NAMES |= {"methyl": "a methyl group"}
_NAMES |= {f"{halogen}1": halogen for halogen in ("F", "Cl", "Br", "I")}


def describe(
    numbers: list[int], hydrogens: list[int], bonds: list[list[int]], rings: set[int]
) -> tuple[str, int]:
    """The distinct environments, as in "C4-C3-O2H ring6" with each centre first, and the number of
    atoms in the largest conjugated system.
    """
    neighbours: list[list[int]] = [[] for _ in numbers]
    for i, j in bonds:
        neighbours[i].append(j)
        neighbours[j].append(i)
    kinds, roles = zip(*map(_kind, numbers, hydrogens, map(len, neighbours)), strict=True)
    kind_of = kinds.__getitem__
    found = {
        "-".join([k, *sorted(map(kind_of, n))]) for k, n in zip(kinds, neighbours, strict=True)
    }
    found.update(f"ring{min(size, 8)}" for size in rings)

    largest, left = 0, {i for i, role in enumerate(roles) if role}
    while left:
        system = [left.pop()]
        for i in system:
            for j in neighbours[i]:
                if j in left and roles[i] + roles[j] > 2:
                    left.remove(j)
                    system.append(j)
        largest = max(largest, len(system))
    return " ".join(sorted(found)), largest if largest > 1 else 0


@cache
def _kind(number: int, hydrogens: int, degree: int) -> tuple[str, int]:
    """The kind, and its role in conjugation: 2 with a p orbital, 1 with a lone pair, or else 0."""
    lacking = _SATURATED.get(number, -1) - degree - hydrogens
    role = 2 if lacking > 0 else int(lacking == 0 and number > 6)
    return f"{SYMBOLS[number]}{degree + hydrogens}{'H' if hydrogens and number != 6 else ''}", role


@lru_cache(2**14)
def paths(environment: str) -> tuple[frozenset[str], ...]:
    """Its paths of one atom, of two and of three. Rings and methyls count with the second."""
    centre, *around = environment.split("-")
    if centre.startswith("ring"):
        return frozenset(), frozenset([centre]), frozenset()
    bonds = {"-".join(sorted([centre, other])) for other in around}
    return (
        frozenset([centre]),
        frozenset(bonds | {"methyl"} if centre == "C4" and len(around) == 1 else bonds),
        frozenset(f"{a}-{centre}-{b}" for a, b in combinations(around, 2)),
    )


def kinds_in(environments: str) -> set[str]:
    return {kind for environment in environments.split() for kind in paths(environment)[0]}


def element_of(kind: str) -> int:
    return SYMBOLS.index(re.split(r"\d", kind)[0])


def in_words(path: str) -> str:
    if path.startswith("ring"):
        return f"a ring of {path[4:].replace('8', '8 or more')} atoms"
    names = (
        _NAMES.get(k) or re.sub(r"(\d+)(H?)", r"\2(\1-coordinate)", k) for k in path.split("-")
    )
    return "–".join(names)


def has_chromophore(environments: str, conjugation: int) -> bool:
    """False for what is sure to have no band above 200 nm: water, alkanes, sugars, a lone C=C."""
    kinds = kinds_in(environments)
    halogen_on_heteroatom = re.search(r"(?<!-)(F1|Cl1)-(?!C\d|Si)", environments)
    return conjugation > 2 or not kinds or not kinds <= _TRANSPARENT or bool(halogen_on_heteroatom)
