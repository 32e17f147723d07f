"""The chemical categories by which Dhanpal and others break down their accuracy."""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem

CATEGORIES = {
    "double bond": "*=*",
    "triple bond": "*#*",
    "unsaturated": "*=,#,:*",
    "conjugated": "*=,#,:*-,:*=,#,:*",
    "aromatic": "a",
    "ring": "[R]",
    "three- or four-ring": "[r3,r4]",
    "heteroatom": "[!#6;!#1]",
    "nitrogen": "[#7]",
    "oxygen": "[#8]",
    "sulfur": "[#16]",
    "halogen": "[F,Cl,Br,I]",
    "alcohol": "[OX2H][CX4]",
    "ether": "[OX2]([#6])[#6]",
    "carbonyl": "[#6]=O",
    "ester or acid": "C(=O)[OX2]",
    "amide": "C(=O)[NX3]",
    "amine": "[NX3;!$(N*=*)][CX4]",
    "imine": "C=N",
    "nitrile": "C#N",
}


def membership(smiles: Sequence[str]) -> dict[str, np.ndarray]:
    """For each category, which molecules have it."""
    molecules = [Chem.MolFromSmiles(text) for text in smiles]
    patterns = {name: Chem.MolFromSmarts(smarts) for name, smarts in CATEGORIES.items()}
    return {
        name: np.array([bool(m) and m.HasSubstructMatch(pattern) for m in molecules])
        for name, pattern in patterns.items()
    }
