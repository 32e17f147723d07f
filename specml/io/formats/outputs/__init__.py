"""Outputs of Gaussian and ORCA."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import uncompressed, whole_text
from specml.io.formats.outputs.gaussian import GAUSSIAN
from specml.io.formats.outputs.orca import ORCA
from specml.io.options import ReadOptions
from specml.spectra.kinds import ABSORPTION, IR, RAMAN
from specml.spectra.spectrum import IR_INTENSITY, OSCILLATOR_STRENGTH, RAMAN_ACTIVITY

SUFFIXES = (".out", ".log")
ONE_RECORD = True
_KINDS = {OSCILLATOR_STRENGTH: ABSORPTION, IR_INTENSITY: IR, RAMAN_ACTIVITY: RAMAN}  # by quantity


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    text, name = whole_text(path), uncompressed(path).stem
    program = next((p for p in (ORCA, GAUSSIAN) if re.search(p.banner, text[:50_000])), None)
    if not program:
        raise InputError(f"{path}: not an output of Gaussian or ORCA")
    kind = options.kind or _KINDS.get(options.quantity or "")
    try:
        sample = program.read(text, kind) if options.targets else program.last_structure(text)
        if options.targets and options.kind and not sample.of_kind(options.kind):
            raise InputError(f"it has no {options.kind} spectrum")
        yield replace(sample, id=name, place=str(path))
    except InputError as error:
        yield Sample(name, str(path)).rejected(error)
