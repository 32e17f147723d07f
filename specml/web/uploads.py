"""Files that the user chose, and the controls that say how to read them."""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from specml.errors import InputError
from specml.spectra.kinds import KINDS
from specml.spectra.spectrum import QUANTITIES
from specml.spectra.units import ENERGIES, WAVELENGTHS

MAX_UPLOAD = 20 * 2**20  # bytes
TOO_LARGE = "too large"  # the page's token for a file that it did not send
KEPT = 12  # files, so that a reload or a changed option needs no second upload


class Control(NamedTuple):
    label: str
    choices: tuple[str, ...] = ()
    example: str = ""


# By the name of the reader's option that each sets.
CONTROLS = {
    "unit": Control("Axis unit", (*WAVELENGTHS, *ENERGIES)),
    "quantity": Control("Values are", (*sorted(QUANTITIES), "transmittance")),
    "kind": Control("Kind of spectrum", KINDS),
    "smiles_column": Control("SMILES column"),
    "solvent_column": Control("Solvent column"),
    "sheet": Control("Sheet"),
    "cell": Control("Cell in Å", example="12.4, 12.4, 12.4"),
    "species": Control("Atom types", example="O, H"),
}


@dataclass(frozen=True)
class Upload:
    name: str
    contents: bytes
    controls: tuple[tuple[str, str], ...]

    @property
    def options(self) -> dict[str, Any]:
        """For the readers."""
        options: dict[str, Any] = dict(self.controls)
        for name in options.keys() & {"cell", "species"}:
            options[name] = options[name].replace(",", " ").split()
        try:
            return options | {"cell": [float(x) for x in options.get("cell", ())] or None}
        except ValueError:
            raise InputError("the cell must be 3 lengths in Å, and perhaps 3 angles") from None

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="specml-upload-") as folder:
            path = Path(folder) / self.name
            path.write_bytes(self.contents)
            yield path


class Uploads:
    """The latest files, in memory."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}

    def add(self, contents: bytes) -> str:
        token = hashlib.sha256(contents).hexdigest()
        others = [item for item in self._contents.copy().items() if item[0] != token]
        self._contents = dict([*others, (token, contents)][-KEPT:])
        return token

    def chosen(self, form: Mapping[str, str], field: str) -> Upload | None:
        if not form.get(f"{field}-name"):
            return None
        name = PureWindowsPath(form[f"{field}-name"]).name.lstrip(".") or "upload"
        if (token := form.get(f"{field}-token", "")) == TOO_LARGE:
            raise InputError(f"{name} is larger than the limit of {MAX_UPLOAD // 2**20} MB")
        if (contents := self._contents.get(token)) is None:
            raise InputError(f"the explorer no longer holds {name}: choose it again")
        texts = ((control, form.get(f"{field}-{control}", "").strip()) for control in CONTROLS)
        return Upload(name, contents, tuple(pair for pair in texts if pair[1]))
