"""The XML of the NASA Ames PAH IR Spectroscopic Database, theoretical or experimental."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from specml.data.sample import MEASURED, Sample
from specml.errors import InputError
from specml.files import MAX_RECORD, lines, too_large
from specml.io.options import ReadOptions
from specml.spectra import Sticks

SUFFIXES = (".xml",)


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    from xml.etree.ElementTree import XMLPullParser

    parser: Any = XMLPullParser(("start", "end"))
    database, size = None, 0
    for line in lines(path):
        if (size := size + len(line)) > MAX_RECORD:
            raise too_large(f"a species in {path}", MAX_RECORD)
        parser.feed(line)
        for event, element in parser.read_events():
            if database is None:
                if not element.tag.endswith("pahdatabase"):
                    raise InputError(f"{path} is XML, but not PAHdb's")
                database = element.get("database", "")
            elif event == "end" and element.tag.endswith("specie"):
                sample = Sample(element.get("uid", ""), f"{path}, uid {element.get('uid')}")
                try:
                    yield _species(element, sample, database == "experimental")
                except (ValueError, TypeError) as error:
                    yield sample.rejected(error)
                element.clear()
                size = 0
    parser.close()


def _species(element: Any, sample: Sample, measured: bool) -> Sample:
    def column(parent: str, name: str) -> np.ndarray:
        return np.array([float(e.text) for e in element.iterfind(f"{{*}}{parent}/*/{{*}}{name}")])

    if not len(numbers := column("geometry", "type").astype(int)):
        raise InputError("it has no geometry")
    frequencies = element.findall("{*}transitions/*/{*}frequency")
    unscaled = column("transitions", "frequency") / [float(f.get("scale", 1)) for f in frequencies]
    if not len(unscaled) or unscaled.min() < 0:
        raise InputError("it has no transitions, or an imaginary one")
    comments = [(c.get("type"), c.text or "") for c in element.iterfind("{*}comments/*")]
    method = re.sub("^(RO|R|U)", "", element.findtext("{*}method", ""))
    basis = re.search(r"#\s*\S+?/(\S+)", " ".join(text for _, text in comments))
    level = f"{method}/{basis[1].upper()} in vacuum" if basis else method or "unknown"
    name = next((text.strip() for kind, text in comments if kind == "name"), "")
    return replace(
        sample,
        numbers=numbers,
        positions=np.column_stack([column("geometry", axis) for axis in "xyz"]),
        charge=int(element.findtext("{*}charge", "0")),
        level=MEASURED if measured else level,
        columns={"formula": element.findtext("{*}formula", ""), "name": name},
        spectra=(Sticks(unscaled, column("transitions", "intensity"), kind="ir"),),
    )
