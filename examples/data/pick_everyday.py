"""Print a diverse list of everyday molecules of 8 to 16 heavy atoms, as CSV with a scaffold split.

They come from two compound collections that RDKit distributes: the US National Cancer
Institute's open set and the Walter and Eliza Hall Institute's screening library. Fluorine is rare
in both, so each aryl chloride also enters as its fluoride.
"""

from pathlib import Path

from rdkit import Chem, RDConfig, rdBase
from rdkit.Chem import Descriptors, rdFingerprintGenerator
from rdkit.SimDivFilters import MaxMinPicker

import specml
from specml.data.splits import split

SOURCES = ["NCI/first_5K.smi", "Pains/test_data/wehi_mols.csv"]
PER_SIZE, AROMATIC = 172, 140


def candidates():
    for source in SOURCES:
        for line in (Path(RDConfig.RDDataDir) / source).read_text().splitlines():
            smiles = line.replace(",", " ").split()[0].strip('"')
            if molecule := Chem.MolFromSmiles(smiles):
                yield molecule
                for atom, _ in molecule.GetSubstructMatches(Chem.MolFromSmarts("Clc")):
                    molecule = Chem.Mol(molecule)
                    molecule.GetAtomWithIdx(atom).SetAtomicNum(9)
                yield molecule


def is_ordinary(molecule):
    return (
        {atom.GetSymbol() for atom in molecule.GetAtoms()} <= {"C", "N", "O", "F", "S", "Cl"}
        and len(Chem.GetMolFrags(molecule)) == 1
        and Chem.GetFormalCharge(molecule) == Descriptors.NumRadicalElectrons(molecule) == 0
    )


def most_diverse(molecules, count):
    prints = rdFingerprintGenerator.GetMorganGenerator(2).GetFingerprints(molecules)
    picks = MaxMinPicker().LazyBitVectorPick(prints, len(prints), min(count, len(prints)), seed=1)
    return [molecules[i] for i in picks]


rdBase.DisableLog("rdApp.*")
pool = list({Chem.MolToSmiles(m): m for m in candidates() if is_ordinary(m)}.values())
samples = []
for size in range(8, 17):
    same_size = [m for m in pool if m.GetNumHeavyAtoms() == size]
    picked = most_diverse([m for m in same_size if len(m.GetAromaticAtoms())], AROMATIC)
    others = [m for m in same_size if not len(m.GetAromaticAtoms())]
    for i, molecule in enumerate(picked + most_diverse(others, PER_SIZE - len(picked)), 1):
        samples.append(
            specml.Sample(f"everyday-{size:02}-{i:03}", smiles=Chem.MolToSmiles(molecule))
        )
parts = split(specml.read(samples), "scaffold", val=0.06, test=0.1)._asdict()
print("id,smiles,split")
print(*sorted(f"{s.id},{s.smiles},{name}" for name, part in parts.items() for s in part), sep="\n")
