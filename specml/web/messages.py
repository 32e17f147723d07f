"""The library's errors and warnings, in the page's terms."""

import logging
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from specml.web.uploads import CONTROLS

_FOLDER = re.escape(str(Path(tempfile.gettempdir()) / "specml-upload-")) + r"\w+[/\\]"
_OPTION = r"(?<=[\s(])--([a-z]+(?:-[a-z]+)*)"


def reworded(message: object) -> str:
    """With each command-line option as its control, and without the folder of an upload."""
    text = re.sub(_FOLDER, "", str(message))
    for name, control in CONTROLS.items():
        option, label = f"--{name.replace('_', '-')}", f"“{control.label}”"
        value = "|".join([*control.choices, r"\w+=\w+"])
        text = re.sub(rf"give {option} ({value})\b", rf"set {label} to \1", text)
        text = re.sub(rf"give {option}\b", f"set {label}", text)
        text = re.sub(rf"(?<=\s){option}\b", label, text)
    # Advice about an option that the page does not have is left out.
    return re.sub(rf"(?:[:;,] |\n)[^:;,\n]*{_OPTION}[^;\n]*", "", text)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """What the library logs in this thread meanwhile."""
    found: list[str] = []
    thread, log = threading.get_ident(), logging.getLogger("specml")

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread and record.getMessage() not in found:
                found.append(record.getMessage())

    log.addHandler(collector := Collector(logging.WARNING))
    try:
        yield found
    finally:
        log.removeHandler(collector)
