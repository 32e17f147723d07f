"""Files of earlier formats, rewritten at load into today's. No other module knows them."""

from typing import Any

Tree = dict[str, Any]


def upgrade_record(record: Tree) -> Tree:
    """A sample of a data set of format 1 or 2, which had at most one of each form of spectrum."""
    sticks, spectrum = record.pop("sticks", None), record.pop("spectrum", None)
    if sticks:
        sticks["kind"] = {"electronic": "absorption", "vibrational": "ir"}[sticks["kind"]]
    return record | {"spectra": [each for each in (sticks, spectrum) if each]}
