"""From a file of SMILES to a table: our models against Chemprop, and a screen of 14,376 dyes.

python examples/benchmarks/dye_speed.py lambda-max.csv.xz PATH/TO/chemprop CHEMPROP_MODEL.pt
"""

import sys
import tempfile
from itertools import islice
from pathlib import Path

import pandas as pd
from timing import SPECML, command, seconds

import specml
from specml.analysis.libraries import from_scaffold

GROUPS = "H,C,CC,OC,O,N,NC,N(C)C,N(CC)CC,NC(C)=O,F,Cl,Br,C#N,C(F)(F)F,[N+](=O)[O-],C=O,C(C)=O"
GROUPS += ",C(=O)OC,S(C)(=O)=O,SC,c1ccccc1,C=C,C#C,N1CCCC1"
SCAFFOLD = "[*:1]c1ccc(c([*:2])c1)N=Nc1ncc([*:3])s1"

table = pd.read_csv(sys.argv[1]).query("split != 'train'")[["smiles", "solvent"]]
with tempfile.TemporaryDirectory() as folder:
    given, result = Path(folder) / "in.csv", Path(folder) / "out.csv"
    for rows in (table[:1], table[:1000], pd.concat([table] * 2)):
        rows.to_csv(given, index=False)
        options = ["-s", "smiles", "solvent", "--model-paths", sys.argv[3], "-o", result]
        peer, _ = command(sys.argv[2], "predict", "-i", given, *options)
        print(f"{len(rows):,} rows: Chemprop {peer:.1f} s")
        for model in ("lambda-max", "uv-vis"):
            own, _ = command(*SPECML, "predict", given, "-m", model, "-o", result)
            print(f"  {model} {own:.1f} s, ratio {peer / own:.1f}")
library = islice(from_scaffold(SCAFFOLD, dict.fromkeys((1, 2, 3), GROUPS)), 14_376)
print(f"A screen of 14,376 dyes: {seconds(specml.screen, library, (580, 650)):.1f} s")
