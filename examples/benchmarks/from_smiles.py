"""Score a model on a test split from its true geometries and from SMILES alone, and by size.

python examples/benchmarks/from_smiles.py MODEL DATA.h5
"""

import sys

import numpy as np

import specml
from specml.models.scores import Comparison

model, test = specml.load(sys.argv[1]), specml.read(sys.argv[2]).subset("test")
typed = specml.Dataset([sample.as_typed() for sample in test])
for name, data in {"geometry": test, "SMILES": typed}.items():
    comparison = Comparison(model, data)
    scores = comparison.scores()
    print(f"From {name}:")
    for key, value in scores.items():
        if key != "baseline" and value is not None:
            print(f"  {key:<32}{value:<10.4g}{scores['baseline'].get(key) or 0:.4g}")
    r = comparison.per_molecule()
    sizes = np.array([sample.known.heavy_atoms for sample in comparison.data.headers()])
    by_size = (f"{n}: {r[sizes == n].mean():.4f} ({(sizes == n).sum()})" for n in np.unique(sizes))
    print("  r by heavy atoms:", ", ".join(by_size))
