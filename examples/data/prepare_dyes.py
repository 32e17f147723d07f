"""The tables that `lambda-max` is trained on.

python examples/data/prepare_dyes.py FOLDER OUT

FOLDER holds lambda-max.csv.xz, tddft-peak.csv.xz, Deep4Chem and photoswitches.csv. It writes:
- measured.csv: λmax with Deep4Chem's log ε, less the photoswitches, which are a benchmark;
- computed.csv: TD-DFT peaks for pre-training, less those and every validation and test molecule;
- families.csv: measured.csv without its test rows, and with whole families held out for testing.
"""

import sys
from functools import cache
from pathlib import Path

import pandas as pd
from rdkit import Chem, rdBase

from specml.data.chemistry import standardise
from specml.data.sample import Sample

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
def skeleton(smiles):
    """Equal for stereoisomers, resonance forms and salts."""
    facts = standardise(Sample(smiles=smiles)).facts
    return facts.skeleton if facts else smiles


@cache
def family(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    return next((n for n, p in PATTERNS.items() if molecule and molecule.HasSubstructMatch(p)), "")


rdBase.DisableLog("rdApp.*")
folder, out = map(Path, sys.argv[1:])
out.mkdir(exist_ok=True)
switches = set(pd.read_csv(folder / "photoswitches.csv")["SMILES"].map(skeleton))

deep = pd.read_csv(next(folder.glob("DB_for_chromophore*")))
keys = [deep["Chromophore"].map(skeleton), deep["Solvent"].map(skeleton)]
log_epsilon = deep["log(e/mol-1 dm3 cm-1)"].groupby(keys).median()

measured = pd.read_csv(folder / "lambda-max.csv.xz")
molecules = measured["smiles"].map(skeleton)
pairs = zip(molecules, measured["solvent"].map(skeleton), strict=True)
measured["log_epsilon"] = log_epsilon.reindex(list(pairs)).to_numpy()
held_out = switches | set(molecules[measured["split"] != "train"])
measured = measured[(measured["split"] == "test") | ~molecules.isin(switches)]
measured.to_csv(out / "measured.csv", index=False)

families = measured[measured["split"] != "test"].assign(family=measured["smiles"].map(family))
families.loc[families["family"] != "", "split"] = "test"
families.to_csv(out / "families.csv", index=False)

computed = pd.read_csv(folder / "tddft-peak.csv.xz")
computed = computed[~computed["smiles"].map(skeleton).isin(held_out)]
computed["lambda_max"] = (1239.842 / computed.pop("energy_max_osc")).round(1)
computed.to_csv(out / "computed.csv", index=False)
