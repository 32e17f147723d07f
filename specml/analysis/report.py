"""One self-contained HTML page about how a model does on a data set."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from specml.analysis.categories import membership
from specml.files import PathLike, write_text
from specml.models.model import Model
from specml.models.scores import Comparison
from specml.models.statistics import scales
from specml.plotting.comparisons import draw_categories, draw_overlays, draw_parity
from specml.spectra import Spectrum
from specml.targets import SpectrumTarget

SHOWN = 3  # of the best, the median and the worst


def write_report(model: Model | str, data: Any, path: PathLike) -> dict[str, Any]:
    """Write the page, and return the scores as `evaluate` does."""
    comparison = Comparison(model, data)
    scores = comparison.scores()
    own, baseline = (
        {
            name: "{:.4g} ({:.4g} to {:.4g})".format(*v)
            for name, v in comparison.intervals(side).items()
        }
        for side in (False, True)
    )
    page = {"card": comparison.model.card, "scores": scores, "own": own, "baseline": baseline}
    page |= {"failed": comparison.failed, "parity": _image(draw_parity(scalar_pairs(comparison)))}
    if comparison.model.targets.grid:
        r = comparison.per_molecule("pearson")
        categories = _categories(comparison, r)
        medians = {name: (row["present"], row["absent"]) for name, row in categories.items()}
        sizes = np.array([sample.known.heavy_atoms for sample in comparison.samples])
        page |= {
            "overlays": _image(draw_overlays(_examples(comparison, r))),
            "categories": categories,
            "category_plot": _image(draw_categories(medians)),
            "sizes": {n: ((sizes == n).sum(), np.nanmean(r[sizes == n])) for n in np.unique(sizes)},
        }
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    write_text(path, jinja2.Template(template, autoescape=True).render(page))
    return scores


def scalar_pairs(comparison: Comparison) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    pairs = {}
    for target in comparison.model.targets.columns:
        name, (own, _, true) = target.name, comparison.of(target)
        if isinstance(target, SpectrumTarget):
            name, own, true = f"{target.prefix}scale α", scales(own, true), scales(true, true)
        if not np.isnan(true).all():
            pairs[name] = true, own
    return pairs


def _examples(comparison: Comparison, r: np.ndarray) -> dict[str, list[tuple[str, Spectrum]]]:
    order, targets = np.argsort(-r)[: np.isfinite(r).sum()], comparison.model.targets
    middle = max(0, (len(order) - SHOWN) // 2)
    picks = {"best": order[:SHOWN], "median": order[middle:][:SHOWN], "worst": order[-SHOWN:]}
    both = np.stack([comparison.reference["spectrum"], comparison.predicted["spectrum"]], 1)
    samples = comparison.samples
    return {
        name: [
            (
                f"{(samples[i].smiles or samples[i].id)[:24]}, r = {r[i]:.3f}",
                targets.spectra[0].spectrum(both[i]),
            )
            for i in rows
        ]
        for name, rows in picks.items()
    }


def _categories(comparison: Comparison, r: np.ndarray) -> dict[str, dict[str, float]]:
    smiles = np.array([sample.smiles for sample in comparison.samples])
    r = r[smiles != ""]
    return {
        name: {
            "with": has.sum(),
            "without": (~has).sum(),
            "present": np.nanmedian(r[has]),
            "absent": np.nanmedian(r[~has]),
        }
        for name, has in membership(smiles[smiles != ""].tolist()).items()
        if has.any() and not has.all()
    }


def _image(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
