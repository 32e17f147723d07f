"""Print 300 diverse molecules of 3 to 7 heavy atoms (C, N, O), as a .smi file.

They come from the US National Cancer Institute's open set, which RDKit distributes: whole
molecules, and the pieces that remain when a single bond is cut and capped with hydrogen.
"""

from pathlib import Path

from rdkit import Chem, RDConfig, rdBase
from rdkit.Chem import Descriptors, rdFingerprintGenerator
from rdkit.SimDivFilters import MaxMinPicker

rdBase.DisableLog("rdApp.*")
CUT = Chem.MolFromSmarts("[#6]-&!@[#6]")
pool = set()
for line in (Path(RDConfig.RDDataDir) / "NCI/first_5K.smi").read_text().splitlines():
    whole = Chem.MolFromSmiles(line.split()[0])
    if whole and {atom.GetSymbol() for atom in whole.GetAtoms()} <= {"C", "N", "O"}:
        pieces = list(Chem.GetMolFrags(whole, asMols=True))
        for pair in whole.GetSubstructMatches(CUT):
            cut = Chem.RWMol(whole)
            Chem.Kekulize(cut, clearAromaticFlags=True)
            cut.RemoveBond(*pair)
            pieces += Chem.GetMolFrags(cut, asMols=True)
        pool |= {
            Chem.MolToSmiles(piece)
            for piece in pieces
            if 3 <= piece.GetNumHeavyAtoms() <= 7
            and Chem.GetFormalCharge(piece) == Descriptors.NumRadicalElectrons(piece) == 0
        }
smiles = sorted(pool)
prints = rdFingerprintGenerator.GetMorganGenerator(2).GetFingerprints(
    [Chem.MolFromSmiles(text) for text in smiles]
)
for number, pick in enumerate(
    MaxMinPicker().LazyBitVectorPick(prints, len(prints), 300, seed=1), 1
):
    print(smiles[pick], f"small-{number:03}")
