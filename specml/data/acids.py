"""Acids and bases whose other form absorbs elsewhere, since the group is part of a chromophore."""

from functools import cache
from typing import Any

_AMINE = "!$(N[C,S,P]=[O,S,N]);!$(N-[O,N])"  # neither an amide nor a hydrazine
# The group as it is drawn, and its other form. Of those that match, the first is named.
_GROUPS = {
    "[OX2H]c": "a phenol: in base, its anion absorbs at longer wavelengths",
    "[OX1-]c": "a phenolate: in acid, the phenol absorbs at shorter wavelengths",
    "[OX2H]C=C[C,c]=[O,N]": "an enol: in base, its anion absorbs at longer wavelengths",
    "[OX1-]C=C": "an enolate: in acid, the neutral form absorbs at shorter wavelengths",
    "[SX2H,SX1-]c": "a thiophenol or its anion: the other form absorbs elsewhere",
    f"[NX3;+0;{_AMINE}]c": "an aromatic amine: in acid, its cation absorbs elsewhere",
    "[NX4+;!H0]c": "an anilinium ion: in base, the amine absorbs at longer wavelengths",
    "[nX2;+0]": "a basic ring nitrogen: in acid, its cation absorbs elsewhere",
    "[n,$(N=*);+;!H0]": "a protonated chromophore: in base, the neutral form absorbs elsewhere",
    "[nH,NH;R;$(*(~[#6]=O)~[#6]=O),$(nc=O)]": "an acidic NH: in base, its anion absorbs elsewhere",
    "[n-,$([N-]c)]": "a nitrogen anion: in acid, the neutral form absorbs elsewhere",
    "[OX2H,OX1-]C(=O)[c,$(C=C)]": "a conjugated acid or anion: the other form absorbs elsewhere",
}
_NOTES = list(_GROUPS.values())


def ionisable_group(molecule: Any) -> int:
    """The number of the first such group in an RDKit molecule, or −1."""
    return next((n for n, each in enumerate(_patterns()) if molecule.HasSubstructMatch(each)), -1)


def ionisation_notes(group: Any) -> list[str]:
    return [f"predicted as drawn, with {_NOTES[int(group)]}"] if group >= 0 else []


@cache
def _patterns() -> list[Any]:
    from rdkit import Chem

    return [Chem.MolFromSmarts(smarts) for smarts in _GROUPS]
