"""The files of prepare_uv_vis.py with whole families of dyes left out of every source.

    python examples/data/prepare_families.py DATA PREPARED OUT

OUT/test/families.csv gets their rows from the training and validation splits of `lambda-max`.
"""

import sys
from functools import cache
from pathlib import Path

import pandas as pd
from rdkit import Chem, rdBase

import specml

FAMILIES = {
    "tetrapyrrole": "[#7]1~*~*~*~*1~*~*1~[#7]~*(~*~*1)~*~*1~[#7]~*~*~*1",
    "polyene": "[#6]C=CC=CC=CC=C[#6]",
    "chromone": "O=c1ccoc2ccccc12",
    "quinone": "O=C1[#6]=,:[#6]C(=O)[#6]=,:[#6]1",
    "pyrylium": "[o+]1ccccc1",
    "indigoid": "O=C1C(=C)[N,S,O]cc1",
    "curcuminoid": "cC=C[#6](~O)~[#6]~[#6](~O)C=Cc",
}
PATTERNS = {name: Chem.MolFromSmarts(smarts) for name, smarts in FAMILIES.items()}


@cache
def family(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    return next((n for n, p in PATTERNS.items() if molecule and molecule.HasSubstructMatch(p)), "")


rdBase.DisableLog("rdApp.*")
data, prepared, out = map(Path, sys.argv[1:])
(out / "test").mkdir(parents=True, exist_ok=True)
for path in prepared.glob("*.csv"):
    rows = pd.read_csv(path)
    rows[rows["smiles"].map(family) == ""].to_csv(out / path.name, index=False)
for path in prepared.glob("*.h5"):
    specml.Dataset([s for s in specml.read(path) if not family(s.smiles)]).save(out / path.name)

rows = pd.read_csv(data / "dyes/lambda-max.csv.xz").query("split != 'test' and lambda_max > 0")
rows = rows.assign(family=rows["smiles"].map(family), split="test")
rows[rows["family"] != ""].to_csv(out / "test/families.csv", index=False)
