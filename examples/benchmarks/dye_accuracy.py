"""The scores of docs/dyes.md, on test tables of prepare_uv_vis.py or prepare_families.py.

python examples/benchmarks/dye_accuracy.py MODEL TABLE...
"""

import sys

import numpy as np
import pandas as pd
from rdkit import Chem

import specml
from specml.spectra.spectrum import Z95

AZO = Chem.MolFromSmarts("[#6][NX2]=[NX2][#6]")
PIGMENTS = "carotenoids|flavonoids|natural|betaxanthins"

model = specml.load(sys.argv[1])
table = pd.concat(map(pd.read_csv, sys.argv[2:]), ignore_index=True)
result = model.predict(table[["smiles", "solvent"]].fillna(""))
parts = {"all": np.ones(len(table), bool), "in the domain": np.array(result.status) == "ok"}
parts["azo"] = np.array([Chem.MolFromSmiles(s).HasSubstructMatch(AZO) for s in table["smiles"]])
if "new_scaffold" in table:
    parts["scaffold in no source"] = table["new_scaffold"]
if "collection" in table:
    parts["natural pigments"] = table["collection"].str.contains(PIGMENTS)
for column in table.filter(["family", "collection"]):
    parts |= {name: table[column] == name for name in sorted(set(table[column]))}

print(f"{result.status.count('error')} rows have no prediction")
lines = {}
for name in table.filter(model.targets.scalar_names):
    errors, margins = (
        (result.scalars[name] - table[name]).abs(),
        Z95 * result.scalars[f"{name}_std"],
    )
    for part, rows in parts.items():
        if (rows := rows & errors.notna()).any():
            lines[f"{name}, {part}"] = {
                "rows": rows.sum(),
                "MAE": errors[rows].mean(),
                "RMSE": (errors[rows] ** 2).mean() ** 0.5,
                "95% interval, ±": margins[rows].mean(),
                "covers": (errors <= margins)[rows].mean(),
            }
print(pd.DataFrame(lines).T.round(3).to_markdown())
