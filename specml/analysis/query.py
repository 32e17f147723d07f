"""Search a data set, as MolDis does. A query is parsed, and never run as code."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from specml.data.dataset import Dataset
from specml.data.elements import SYMBOLS
from specml.data.headings import read_heading
from specml.data.sample import DERIVED_SCALARS, Sample
from specml.errors import InputError, unknown
from specml.io.reader import read
from specml.spectra.units import convert, find_unit, parse_unit

Test = Callable[[Sample], bool]
_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_OPERATORS |= {"=": operator.eq, "==": operator.eq, "!=": operator.ne}
_VALUE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\S*)")
_COUNTS: dict[str, Callable[[Sample], float]] = {
    "atoms": lambda sample: sample.known.atoms,
    "heavy_atoms": lambda sample: sample.known.heavy_atoms,
    "carbons": lambda sample: sample.known.formula["C"],
    "charge": lambda sample: sample.charge,
}


def query(
    data: Any,
    where: Sequence[str] | str = (),
    *,
    formula: str | None = None,
    elements: str | None = None,
    smarts: Sequence[str] | str = (),
    sort: str | None = None,
    descending: bool = False,
    limit: int | None = None,
) -> Dataset:
    """The samples that pass every filter.

    `where` holds conditions such as `optical_gap > 250 nm`, `5 <= homo_lumo_gap < 6 eV` or
    `split = test`. `elements` are those allowed, and each of `smarts` must match.
    """
    data = read(data)
    properties = Properties(data)
    conditions = [where] if isinstance(where, str) else where
    tests = [
        properties.test(part)
        for text in conditions
        for part in re.split(r"(?i)\s+and\s+", text)
        if part.strip()
    ]
    if formula:
        wanted = parse_formula(formula)
        tests.insert(0, lambda sample: sample.known.formula == wanted)
    if elements:
        allowed = set(parse_formula(re.sub(r"[\s,]+", " ", elements)))
        tests.insert(0, lambda sample: {SYMBOLS[z] for z in sample.known.elements} <= allowed)
    tests += map(_has_group, [smarts] if isinstance(smarts, str) else smarts)
    name = sort and properties.find(sort)
    samples = list(data) if properties.needs_arrays else data.headers()
    rows = [n for n, sample in enumerate(samples) if all(test(sample) for test in tests)]
    if name:
        values = {n: properties.number(name, samples[n]) for n in rows}
        if all(map(math.isnan, values.values())):
            rows.sort(key=lambda n: _text(name, samples[n]), reverse=descending)
        else:  # blanks go last
            rows.sort(
                key=lambda n: (math.isnan(values[n]), -values[n] if descending else values[n])
            )
    return data.take(rows[:limit])


class Properties:
    """What the samples of a data set can be asked about."""

    def __init__(self, data: Dataset) -> None:
        own = [name for sample in data.headers() for name in sample.own_columns()]
        self.names = {
            name.lower(): name for name in ["id", "smiles", *_COUNTS, *DERIVED_SCALARS, *own]
        }
        self.needs_arrays = False

    def find(self, text: str) -> str:
        if (key := text.strip().strip("\"'`").lower()) not in self.names:
            raise unknown("property", text.strip(), self.names.values())
        self.needs_arrays |= key in DERIVED_SCALARS
        return self.names[key]

    def number(self, name: str, sample: Sample) -> float:
        with suppress(InputError, ValueError):
            if name in _COUNTS:
                return _COUNTS[name](sample)
            return float(_text(name, sample)) if name in ("id", "fold") else sample.scalar(name)
        return math.nan

    def test(self, condition: str) -> Test:
        parts = [part.strip() for part in re.split(r"(<=|>=|==|!=|<|>|=)", condition)]
        if len(parts) not in (3, 5) or not all(parts):
            raise InputError(f"cannot read {condition!r}: write it like `3 < optical_gap <= 5 eV`")
        place = (
            2
            if len(parts) == 5
            or (_VALUE.fullmatch(parts[0]) and parts[0].lower() not in self.names)
            else 0
        )
        name = self.find(parts[place])
        units = [
            match[2]
            for part in parts[::2]
            if part is not parts[place] and (match := _VALUE.fullmatch(part))
        ]
        tests = [
            self._compare(name, parts[n], parts[2 * n - place], n < place, max(units, default=""))
            for n in range(1, len(parts), 2)
        ]
        return lambda sample: all(test(sample) for test in tests)

    def _compare(self, name: str, sign: str, text: str, flipped: bool, usual_unit: str) -> Test:
        compare, match = _OPERATORS[sign], _VALUE.fullmatch(text)
        if not match or name in ("id", "smiles"):
            if compare not in (operator.eq, operator.ne):
                raise InputError(f"{text!r} is not a number, so only = and != apply")
            return lambda sample: compare(_text(name, sample), text.strip("\"'").lower())
        bound, unit = float(match[1]), match[2] or usual_unit
        units = (_unit_of(name), parse_unit(unit)) if unit else ("eV", "eV")

        def test(sample: Sample) -> bool:
            value = float(convert(self.number(name, sample), *units))
            return not math.isnan(value) and (
                compare(bound, value) if flipped else compare(value, bound)
            )

        return test


def _text(name: str, sample: Sample) -> str:
    return ({"id": sample.id, "smiles": sample.smiles} | sample.own_columns()).get(name, "").lower()


def _unit_of(name: str) -> str:
    if not (unit := find_unit(read_heading(name)[1])):
        raise InputError(
            f"the unit of {name} is not known: leave units out, or name it `{name} (eV)`"
        )
    return unit


def parse_formula(text: str) -> Counter[str]:
    text = (
        text.upper()
        if text.islower() and " " not in text
        else text.title()
        if text.islower()
        else text
    )
    terms = re.findall(r"([A-Z][a-z]?)(\d*)", text)
    if "".join(map("".join, terms)) != text.replace(" ", "") or any(
        s not in SYMBOLS for s, _ in terms
    ):
        raise InputError(f"{text!r} is not a formula, or a list of elements")
    return sum((Counter({symbol: int(count or 1)}) for symbol, count in terms), Counter())


def _has_group(smarts: str) -> Test:
    from rdkit import Chem, rdBase

    from specml.data.smiles import parse_smiles

    with rdBase.BlockLogs():
        pattern = Chem.MolFromSmarts(smarts)
    if pattern is None:
        raise InputError(f"invalid SMARTS {smarts!r}")
    pattern = Chem.MergeQueryHs(pattern)
    return lambda sample: (
        bool(sample.smiles) and parse_smiles(sample.smiles).HasSubstructMatch(pattern)
    )
