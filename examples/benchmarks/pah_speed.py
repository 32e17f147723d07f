"""From SMILES to a table of spectra: a model against PyG's AttentiveFP with the usual RDKit loop.

python examples/benchmarks/pah_speed.py MODEL pahdb-3.2.csv.xz pahdb-4.0-large.csv.xz

The peer has the paper's sizes and features. Its weights, which do not affect its speed, are random.
"""

import sys

import pandas as pd
import torch
from rdkit import Chem
from timing import seconds
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn.models import AttentiveFP

import specml

ELEMENTS = ["C", "H", "O", "N", "S", "F", "Cl", "Br", "I", "P", "other"]
BONDS = [Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE, Chem.BondType.AROMATIC]


def graph(smiles):
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    atoms, edges, kinds = [], [], []
    for atom in molecule.GetAtoms():
        symbol = atom.GetSymbol()
        atoms.append([symbol == element for element in ELEMENTS] + [atom.GetDegree()])
    for bond in molecule.GetBonds():
        i, j, kind = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), bond.GetBondType()
        edges += [[i, j], [j, i]]
        kinds += [[kind == each for each in BONDS]] * 2
    return Data(torch.tensor(atoms).float(), torch.tensor(edges).T, torch.tensor(kinds).float())


@torch.inference_mode()
def peer_table(smiles):
    batches = DataLoader([graph(text) for text in smiles], 64)
    spectra = [peer(b.x, b.edge_index, b.edge_attr, b.batch).softmax(1) for b in batches]
    return pd.DataFrame(torch.cat(spectra).numpy(), smiles)


def own_table(smiles):
    return model.predict(smiles).to_frame()


peer, model = AttentiveFP(12, 128, 308, 4, 3, 2).eval(), specml.load(sys.argv[1])
for path in sys.argv[2:]:
    smiles = pd.read_csv(path)["smiles"].tolist() * 2
    own, other = (len(smiles) / seconds(f, smiles, repeats=2) for f in (own_table, peer_table))
    print(f"{path}: specml {own:.0f}/s, AttentiveFP {other:.0f}/s, ratio {own / other:.2f}")
