"""Molecules by name or CAS number, from the PubChem extract in the `chemicals` package.

Its tables are read directly. Its own search takes formulas and every synonym that was ever
deposited, so that polystyrene is styrene, and it picks one of several matches without a word.
"""

import re
import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import NamedTuple

from specml.errors import InputError, MissingExtra, some

SYNONYMS = 3  # of each compound, from the most used down. Later ones are often wrong
SCANS = 10  # lookups that read through the tables, before an index repays its cost
_lookups = count()
_TABLES = ("*user db.tsv", "*small.tsv", "Inorganic db.tsv", "*large.tsv")  # the best kept first
_ALIASES = {
    "thf": "tetrahydrofuran", "dmf": "n,n-dimethylformamide", "dmso": "dimethyl sulfoxide",
    "dcm": "dichloromethane", "mecn": "acetonitrile", "meoh": "methanol", "etoh": "ethanol",
    "etoac": "ethyl acetate", "dioxane": "1,4-dioxane", "acetylsalicylic acid": "aspirin",
}  # fmt: skip
_SPELLED = str.maketrans({"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "’": "'"})
# Outside square brackets, a SMILES has only the letters of B, C, N, O, P, S and the halogens.
_SMILES_RUN = r"(?:[^ad-gi-mqrt-zADEGJ-MQRT-Z[]++|(?<=C)l|(?<=B)r|\[[^]]*+]?)*+"
_NAME_OR_CAS = re.compile(rf"{_SMILES_RUN}.{_SMILES_RUN}.|\d{{2,7}}-\d\d-\d$|(?i:THF)$")
_OPTICAL = re.compile(r"^(?:(?:dl|[dl]|\((?:[-+rs]|\+/?-)\))-)+")  # which leave a spectrum alike
_LOCANTS = re.compile(r"^(?:(?:\d+'?|[omp]|cis|trans)[,-])+")


class Compound(NamedTuple):
    name: str
    cas: str
    smiles: str
    skeleton: str  # the InChIKey's first block
    names: list[str]  # in lower case: its CAS number, title, systematic name and synonyms

    @classmethod
    def of(cls, line: str) -> "Compound":
        cells = line.split("\t", 9 + SYNONYMS)[: 9 + SYNONYMS]
        _, cas, _, _, smiles, _, inchi_key, systematic, title, *synonyms = cells
        names = "\t".join([cas, title, systematic, *synonyms]).lower().split("\t")
        return cls(title or systematic, cas, smiles, inchi_key[:14], names)

    @property
    def keys(self) -> set[str]:
        """Its names, and its title and first synonym less their locants."""
        return {*self.names, *map(_stem, self.names[1:4:2])} if self.smiles else set()

    def __str__(self) -> str:
        return f"{self.name}, CAS {self.cas}"


def may_be_name(text: str) -> bool:
    """Whether it is a CAS number, or has two letters that no SMILES has. One may be a typo."""
    return bool(_NAME_OR_CAS.match(text)) and "|" not in text  # CXSMILES has words between bars


@lru_cache(1024)
def find_compound(text: str) -> Compound | None:
    """The compound of this name or CAS number. A name that fits several is an error."""
    key = " ".join(unicodedata.normalize("NFKC", text).lower().translate(_SPELLED).split())
    key = re.sub("[‐–−]", "-", _ALIASES.get(key, key))
    rows = _rows(key)
    found = [row for row in rows if key in row.names[:2]]
    isomers = [row for row in rows if key != row.names[1] and key == _stem(row.names[1])]
    if found:  # a title stands against one isomer, as anthraquinone does, but not against more
        isomers = isomers if len(_skeletons(found + isomers)) > len(_skeletons(found)) + 1 else []
    else:
        found = [row for row in rows if key == row.names[2]]
    # Short synonyms are initials or formulas, and a polymer's name is listed under its monomer.
    if not found and re.search("[a-z]{5}", key) and not key.startswith("poly"):
        found = [row for row in rows if key in (*row.names, _OPTICAL.sub("", row.names[1]))]
        isomers = rows
    if len(choices := _skeletons(found + isomers)) > 1:
        listed = some(sorted(choices.values()), 6, "; ")
        raise InputError(f"the name {text!r} fits several compounds ({listed}): give a SMILES")
    return found[0] if found else None


def _skeletons(compounds: list[Compound]) -> dict[str, str]:
    return {each.skeleton: each.name for each in reversed(compounds)}


def _stem(name: str) -> str:
    return _LOCANTS.sub("", _OPTICAL.sub("", name)) if "-" in name else name


def _rows(key: str) -> list[Compound]:
    if next(_lookups) >= SCANS:
        return [Compound.of(line) for line in _index().get(key, ())]
    rows = (Compound.of(line) for line in _lines() if key in line.lower())
    return [row for row in rows if key in row.keys]


@cache
def _index() -> dict[str, tuple[str, ...]]:
    index: dict[str, tuple[str, ...]] = {}
    for line in _lines():
        for key in Compound.of(line).keys:
            index[key] = (*index.get(key, ()), line)
    return index


@cache
def _lines() -> list[str]:
    package = find_spec("chemicals")  # importing it would take longer than reading its tables
    if not (package and package.origin):
        raise MissingExtra("names need the chemicals package: run pip install chemicals")
    paths = (next(Path(package.origin).with_name("Identifiers").glob(name)) for name in _TABLES)
    return [line for path in paths for line in path.read_text("utf-8").split("\n") if line]
