"""λmax on a test split: all of it, the azo dyes, and each family if there is such a column.

python examples/benchmarks/dye_accuracy.py MODEL TABLE [CHEMPROP_PREDICTIONS]
"""

import sys

import numpy as np
import pandas as pd
from rdkit import Chem

import specml

table = pd.read_csv(sys.argv[2]).query("split == 'test'").reset_index(drop=True)
result = specml.load(sys.argv[1]).predict(table[["smiles", "solvent"]])
predicted = {"specml": result.scalars["lambda_max"]}
if sys.argv[3:]:
    predicted["Chemprop"] = pd.read_csv(sys.argv[3])["lambda_max"].to_numpy()
azo = Chem.MolFromSmarts("[#6][NX2]=[NX2][#6]")
parts = {"all": np.ones(len(table), bool), "in the domain": np.array(result.status) == "ok"}
parts["azo"] = np.array([Chem.MolFromSmiles(s).HasSubstructMatch(azo) for s in table["smiles"]])
parts |= {name: table["family"] == name for name in set(table.get("family", []))}
print(f"{result.status.count('error')} rows have no prediction")
for name, values in predicted.items():
    errors = (values - table["lambda_max"]).abs()
    margins = 1.96 * result.scalars["lambda_max_std"]
    for part, rows in parts.items():
        line = f"MAE {errors[rows].mean():.1f}, RMSE {(errors[rows] ** 2).mean() ** 0.5:.1f}"
        if name == "specml" and rows.any():
            line += f", 95% interval ±{np.nanmean(margins[rows]):.0f}"
            line += f" covers {(errors <= margins)[rows].mean():.1%}"
        print(f"{name}, {part} ({rows.sum()}): {line}")
