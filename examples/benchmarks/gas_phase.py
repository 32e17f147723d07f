"""Compare `uv` with measured gas-phase cross sections, over the range that they share.

    python examples/benchmarks/gas_phase.py cross-sections.csv [PLOT.png]

The prediction is the one that users see: from SMILES, and zero below the onset.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import specml
from specml.plotting import save
from specml.plotting.comparisons import draw_overlays

data = specml.read(sys.argv[1], quantity="cross_section", skip_bad=True)
prediction = specml.load("uv").predict(data)
grid = data[0].spectrum.grid
predicted = prediction.view("nm", "cross_section").on(grid).values
rows, overlays = [], []
for sample, status, values in zip(data, prediction.status, predicted, strict=True):
    measured = sample.spectrum.values
    both = ~np.isnan(measured + values)
    if both.any():
        ours, theirs = values[both], measured[both]
        rows.append(
            {
                "smiles": sample.smiles,
                "status": status,
                "r": np.corrcoef(ours, theirs)[0, 1] if ours.any() else 0.0,
                "intensity_ratio": ours.sum() / theirs.sum(),
                "band": "strong" if theirs.max() > 1e-18 else "weak",  # ε of 260
            }
        )
        pair = np.where(both, [measured, values], np.nan)
        overlays.append((sample.smiles, replace(sample.spectrum, values=pair)))
table = pd.DataFrame(rows)
print(f"{len(table)} of {len(data)} molecules have values:", table.status.value_counts().to_dict())
print(table.band.value_counts().to_dict(), "\nMedians:")
print(table.groupby("band").median(numeric_only=True).round(2))
print(table.median(numeric_only=True).round(2).to_dict())
if len(sys.argv) > 2:
    save(draw_overlays({str(n + 1): overlays[n::8][:6] for n in range(8)}), sys.argv[2])
