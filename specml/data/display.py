"""Tables with structures, for notebooks."""

import base64
from collections.abc import Mapping, Sequence
from html import escape

from specml.data.sample import Sample

ROWS, COLUMNS, CHARACTERS = 10, 12, 200


def html_table(title: str, rows: Sequence[Mapping[str, object]], total: int = 0) -> str:
    """Every cell is shown as text. A row with `smiles` also gets a drawing."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    head = "".join(f"<th>{_text(name)}</th>" for name in ["", *names[:COLUMNS]])
    body = "".join(
        f"<tr><td>{_drawing(str(row.get('smiles', '')))}</td>"
        + "".join(f"<td>{_text(row.get(name, ''))}</td>" for name in names[:COLUMNS])
        + "</tr>"
        for row in rows
    )
    hidden = {"rows": total - len(rows), "columns": len(names) - COLUMNS}
    rest = "".join(f"<p>and {n:,} more {name}</p>" for name, n in hidden.items() if n > 0)
    # The classes keep MathJax from reading dollar signs as formulas.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(title)}</p>'
        f"<table><tr>{head}</tr>{body}</table>{rest}</div>"
    )


def sample_row(sample: Sample) -> dict[str, object]:
    row = {"id": sample.id, "smiles": sample.smiles, "error": sample.error}
    row["spectra"] = ", ".join(each.kind for each in sample.spectra)
    own = {name: text for name, text in sample.own_columns().items() if name not in row}
    return {name: text for name, text in (row | own).items() if text}


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.4g}"
    text = str(value)
    return escape(text if len(text) <= CHARACTERS else f"{text[:CHARACTERS]}…")


def _drawing(smiles: str) -> str:
    from specml.plotting.molecules import picture

    if not 0 < len(smiles) < 1000:
        return ""
    source = f"data:image/png;base64,{base64.b64encode(picture(smiles)).decode()}"
    return f'<img alt="structure" style="min-width:180px" width="180" src="{source}">'
