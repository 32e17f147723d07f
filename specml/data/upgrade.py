"""Files of earlier formats, rewritten at load into today's. No other module knows them."""

import re
from typing import Any

import numpy as np

from specml.data.headings import read_heading
from specml.spectra import Grid, Spectrum

Tree = dict[str, Any]
_SHARES = {
    "in fused rings": "share of atoms in fused rings",
    "conjugated": "share of conjugated atoms",
    "carbon": "share of carbon atoms",
}
_RENAMED = {
    r"head\.": "heads.0.",
    r"regressor\.": "readout.layers.",
    r"correction\.": "readout.correction.",
    r"doubt\.": "uncertainty.layers.",
    r"novelty\.": "uncertainty.novelty.",
    r"(?=(mean|deviation|size_power|baseline_loss|mean_spectrum)$)": "statistics.",
}


def upgrade_record(record: Tree) -> Tree:
    """A sample of a data set of format 1 or 2, which had at most one of each form of spectrum."""
    sticks, spectrum = record.pop("sticks", None), record.pop("spectrum", None)
    if sticks:
        sticks["kind"] = {"electronic": "absorption", "vibrational": "ir"}[sticks["kind"]]
    features = record.get("features", {}).items()  # salts are now stripped by default
    record["features"] = {k.replace('salts": false', 'salts": true'): v for k, v in features}
    return record | {"spectra": [each for each in (sticks, spectrum) if each]}


def upgrade_model(card: Tree, arrays: Tree, prefix: str = "network.") -> tuple[Tree, Tree]:
    """A model of format 1 or 2, which had at most one spectrum, and declared no kinds or units."""
    if card["format_version"] >= 3:
        return card, arrays
    card = card | {"format_version": 3}
    if card.get("pretrained"):
        inner = f"{prefix}pretrained.network."
        card["pretrained"], arrays = upgrade_model(card["pretrained"], arrays, inner)
    own = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
    card["targets"] = _targets(card, own["mean"][1:])
    card["domain"] = _domain(card["domain"])
    if "strip_salts" in card["recipe"]["representation"] and card["domain"]["fragments"] == 1:
        card["recipe"]["representation"]["strip_salts"] = True
    own = _weights(card, own)
    others = {name: array for name, array in arrays.items() if not name.startswith(prefix)}
    return card, others | {prefix + name: array for name, array in own.items()}


def _domain(old: Tree) -> Tree:
    """Traits were the least shares in training, and kinds of atom such as "C bonded to 3"."""
    traits = old.get("traits", {})
    kinds = [name.replace(" bonded to ", "") for name in traits if name not in _SHARES]
    return old | {
        "traits": {_SHARES[name]: (low, 1) for name, low in traits.items() if name in _SHARES},
        "environments": [" ".join(f"{kind} {kind}H" for kind in kinds)] if kinds else [],
    }


def _targets(card: Tree, means: np.ndarray) -> Tree:
    old, recipe = dict(card["targets"]), card["recipe"]
    names, signs, baselines = (old.pop(key, {}) for key in ("scalars", "signs", "baselines"))
    source, scalars, arrays = card.get("level", ""), [], []
    for name, mean in zip(names, means.tolist(), strict=True):
        size = None if name in baselines else np.exp(mean) if name in signs else abs(mean)
        kind, unit = read_heading(name, size)
        scalars += [{"name": name, "kind": kind, "unit": unit, "source": source}]
        scalars[-1] |= {"sign": signs.get(name, 0), "baseline": baselines.get(name, "")}
        if recipe["representation"]["name"] in ("soap", "water-pairs"):
            scalars[-1]["scope"] = "site"
    if old.pop("levels", False) and recipe["head"]["name"] == "hamiltonian":
        arrays = [{"name": "levels", "kind": "orbital", "unit": "hartree", "shape": [48]}]
    if (recipe.get("encoder") or {}).get("name") == "water-pairs":
        recipe["head"] = {"name": "strongest-pairs"}
        arrays = [{"name": "strongest", "kind": "partner", "scope": "pair", "shape": [4]}]
    if not old["points"]:
        return {"scalars": scalars, "arrays": arrays}
    old["baseline"] = old.pop("baseline_spectrum", False)
    kind = Spectrum(Grid(old["points"], old["unit"]), np.zeros(0)).kind
    return {
        "spectra": [old | {"kind": kind, "source": source}],
        "scalars": scalars,
        "arrays": arrays,
    }


def _weights(card: Tree, old: Tree) -> Tree:
    new, recipe = {}, card["recipe"]
    for name, array in old.items():
        for pattern, replacement in _RENAMED.items():
            name = re.sub(f"^{pattern}", replacement, name)
        new[name] = array
    count = len(card["targets"].get("spectra", []))
    for name in ("statistics.size_power", "statistics.baseline_loss"):
        new[name] = new[name].reshape(1)[:count]
    if not count:  # a model of scalars kept a scale and error bars for a spectrum, too
        last = f"readout.layers.{2 * len(recipe.get('readout', [64]))}."
        unused = {"statistics.mean": 1, "statistics.deviation": 1, "calibration": 1}
        unused |= {f"{last}weight": 1, f"{last}bias": 1, "uncertainty.novelty.usual": 32}
        unused |= {"uncertainty.layers.2.weight": 32, "uncertainty.layers.2.bias": 32}
        new |= {name: new[name][rows:] for name, rows in unused.items() if name in new}
    elif recipe["head"]["name"] == "force-field":
        new["heads.0.units.rim"] = np.array(recipe["head"].get("rim", [0] * 4), np.float32)
    return new
