"""The parent of a salt or solvate. docs/molecules.md gives the rules."""

from enum import IntEnum
from functools import cache

from rdkit import Chem
from rdkit.Chem.MolStandardize import rdMolStandardize

from specml.data.elements import ALKALI, ALKALINE_EARTH, METALS
from specml.data.smiles import atom_table, parse_smiles, standard_molecule
from specml.errors import InputError

_SOLVENTS = """
CO CCO CCCO CC(C)O CCCCO CC(C)(C)O OCCO CC(O)CO OCC(O)CO CCOCC COC(C)(C)C C1CCOC1 C1COCCO1 COCCOC
CC(C)=O CCC(C)=O CCOC(C)=O CC(C)OC(C)=O CC#N C[N+](=O)[O-] NC=O CN(C)C=O CC(=O)N(C)C CN1CCCC1=O
CS(C)=O ClCCl ClC(Cl)Cl ClC(Cl)(Cl)Cl ClCCCl S=C=S CCCCC CCCCCC CCCCCCC C1CCCCC1 c1ccccc1 Cc1ccccc1
Clc1ccccc1 c1ccncc1 OC=O CC(=O)O
"""
# Acids and bases of pharmaceutical salts, and counter-ions of dyes, in any state of protonation.
_COUNTER_IONS = """
OC=O CC(=O)O CCC(=O)O OC(=O)C(F)(F)F OC(=O)C(Cl)(Cl)Cl OC(=O)C(Cl)Cl OCC(=O)O CC(O)C(=O)O
CC(=O)C(=O)O CC(C)(C)C(=O)O OC(=O)C(=O)O OC(=O)CC(=O)O OC(=O)CCC(=O)O OC(=O)CCCC(=O)O
OC(=O)CCCCC(=O)O OC(=O)CCCCCCCCC(=O)O OC(=O)C=CC(=O)O OC(=O)CC(O)C(=O)O OC(=O)C(O)C(O)C(=O)O
OC(=O)CCC(=O)C(=O)O OC(=O)CC(O)(CC(=O)O)C(=O)O OCC(O)C(O)C(O)C(O)C(=O)O OCC(O)C(O)C(O)C(O)C(O)C(=O)O
OC(=O)C(O)C(O)C(O)C(O)C(=O)O OC1OC(C(=O)O)C(O)C(O)C1O OCC(O)C(OC1OC(CO)C(O)C(O)C1O)C(O)C(O)C(=O)O
OCC(O)C1OC(=O)C(O)=C1O NC(CC(=O)O)C(=O)O NC(CCC(=O)O)C(=O)O CC(=O)NCC(=O)O OC(=O)C1CCC(=O)N1
CCCCCCCCCCCC(=O)O CCCCCCCCCCCCCCCC(=O)O CCCCCCCCCCCCCCCCCC(=O)O CCCCCCCCC=CCCCCCCCC(=O)O
OC(=O)c1ccccc1 OC(=O)c1ccccc1O OC(=O)c1cc(O)ccc1O OC(=O)c1ccccc1C(=O)O OC(=O)c1cccnc1
OC(=O)C(O)c1ccccc1 OC(=O)CNC(=O)c1ccccc1 CC(=O)Nc1ccc(C(=O)O)cc1 OC(=O)c1cc(=O)[nH]c(=O)[nH]1
OC(=O)c1ccc2ccccc2c1O OC(=O)c1cc2ccccc2cc1O OC(=O)c1ccccc1C(=O)c1ccc(O)cc1
OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O OC(=O)C(OC(=O)c1ccccc1)C(OC(=O)c1ccccc1)C(=O)O
Oc1c(cc(cc1[N+](=O)[O-])[N+](=O)[O-])[N+](=O)[O-] O=C1NS(=O)(=O)c2ccccc12
Cn1c(=O)c2[nH]c(Cl)nc2n(C)c1=O
CS(=O)(=O)O CCS(=O)(=O)O OCCS(=O)(=O)O OS(=O)(=O)CCS(=O)(=O)O OS(=O)(=O)C(F)(F)F COS(=O)(=O)O
CCOS(=O)(=O)O CCCCCCCCCCCCOS(=O)(=O)O OS(=O)(=O)NC1CCCCC1 CC1(C)C2CCC1(CS(=O)(=O)O)C(=O)C2
OS(=O)(=O)c1ccccc1 Cc1ccc(S(=O)(=O)O)cc1 Clc1ccc(S(=O)(=O)O)cc1 Cc1cc(C)c(S(=O)(=O)O)c(C)c1
OS(=O)(=O)c1ccc2ccccc2c1 OS(=O)(=O)c1cccc2ccccc12 OS(=O)(=O)c1cccc2c(S(=O)(=O)O)cccc12
FC(F)(F)S(=O)(=O)NS(=O)(=O)C(F)(F)F
CCNCC CCN(CC)CC CC(C)N CC(C)(C)N CCN(C(C)C)C(C)C NC1CCCCC1 C1CCC(CC1)NC1CCCCC1 NCCN NCCO OCCNCCO
OCCN(CCO)CCO CN(C)CCO OCCN1CCCC1 NC(CO)(CO)CO CNCC(O)C(O)C(O)C(O)CO C1CNCCN1 C1CCNCC1 C1COCCN1
NC(N)=N NCCCCC(N)C(=O)O NC(CCCNC(N)=N)C(=O)O c1ccncc1 c1c[nH]cn1 c1ccccc1CNCCNCc1ccccc1
C[N+](C)(C)CCO C[N+](C)(C)C CC[N+](CC)(CC)CC CCCC[N+](CCCC)(CCCC)CCCC
"""
_smarts = Chem.MolFromSmarts
_ORGANIC = _smarts("[#6;!$([CD1]#N);!$(C(~[OD1])(~[OD1])~[OD1]);!$([CD2](~[ND1])~[O,S;D1])]")
_TETRAARYL = _smarts("[$([B-]),$([P,As;+])](c)(c)(c)c")
_ACID = _smarts("[$([OH][#6,#15,#16;$(*=O)]),$([OH]cc[N+]),$([#7H]~[#16]=O),$([nH]c[Cl])]")
_BASE = _smarts("[$([NX3+0;!$(N*=[O,S]);!$(N[#8])]),$([#7X2+0])]")
_CATION_OR_BASE = _smarts("[#7;!$(*~[#8]);!$(N*=O)]")
_AROMATIC_PARENT = _smarts("[n,$(cC(=O)O)]")
_SPECTATOR = ",".join(f"#{number}" for number in sorted(ALKALI | ALKALINE_EARTH))
_IONIC_BOND = _smarts(f"[{_SPECTATOR}]-[#7,#8,#9,#16,#17,#35,#53]")
# Tetrapyrroles and dipyrrins, oxinates and β-diketonates hold even magnesium or calcium.
_CHELATE = _smarts(
    "[$([#7r5]~[R]~[#6,#7;X3,X2]~[R]~[#7r5]),$(Occ[nr6]),$([OH0]C=C[C!R]=O),$([#6][Mg])]"
)
# A dye whose colour needs its charge: rhodamine 6G and fuchsin, or fluorescein and resorufin.
_QUINOID = "[#6]1[#6X3]=,:[#6X3][#6X3]([#6X3]=,:[#6X3]1)=,:[#6,#7]c1ccc(cc1)"
_DYE_BASE = _smarts(f"[NX2;!R;!$(N[!#6;!#1])]={_QUINOID}[NX3]")
_AURAMINE_BASE = _smarts("[NX2H]=Cc1ccc(cc1)[NX3]")
_DYE_ANION = _smarts(f"O={_QUINOID}[O-]")


class Role(IntEnum):
    """Of a fragment. The parent is the one with the highest."""

    INORGANIC = 0
    SOLVENT = 1
    COUNTER_ION = 2
    PLAIN_ION = 3  # not listed, but with no conjugation to speak of
    COMPOUND = 4


def parent_of(smiles: str) -> tuple[str, str, bool]:
    """The parent's SMILES, a note of what was stripped, and whether it was a salt.

    The note is empty where nothing was. A mixture keeps all its compounds, and a complex its metal.
    """
    molecule = parse_smiles(smiles)
    metals = METALS.intersection(atom_table(molecule)[0].tolist())
    chelated = not metals <= ALKALI and molecule.HasSubstructMatch(_CHELATE)
    is_complex = chelated or not metals <= ALKALI | ALKALINE_EARTH
    parts = Chem.GetMolFrags(molecule if is_complex else _ionised(molecule), asMols=True)
    if len(parts) == 1:
        return smiles, "", False
    roles = [_role(part) for part in parts]
    if max(roles) == Role.INORGANIC and len({_key(part) for part in parts}) > 1:
        raise InputError("an inorganic salt or complex, which has no organic parent to predict")
    if is_complex:
        return _complex(smiles, parts, roles)

    ranks = list(map(_rank, parts, roles))
    top = [part for part, rank in zip(parts, ranks, strict=True) if rank == max(ranks)]
    kept = {_key(part): part for part in top}
    for part, role in zip(parts, roles, strict=True):
        if role and not any(_belongs_to(each, part, role) for each in top):
            kept.setdefault(_key(part), part)
    gone = [part for part in parts if _key(part) not in kept]
    partners = [part for part in gone if _role(part) != Role.SOLVENT and _key(part) != "O"]
    parents = list(kept.values())
    if partners and len(parents) == 1:
        parents = [_neutral(parents[0], partners)]
    if len(parents) == len(parts):
        return smiles, "", False
    return _joined(parents), _note(gone, parents), bool(partners)


def _complex(smiles: str, parts: list[Chem.Mol], roles: list[Role]) -> tuple[str, str, bool]:
    """Only a complex that is drawn with its bonds shows which fragments are not its ligands."""
    holders = [part for part in parts if METALS.intersection(atom_table(part)[0].tolist())]
    others = [(p, role) for p, role in zip(parts, roles, strict=True) if p not in holders]
    bonded = all(_role(part) for part in holders)
    if not (bonded and others) or any(role == Role.COMPOUND for _, role in others):
        return smiles, "", False
    return _joined(holders), _note([part for part, _ in others], holders), True


def _ionised(molecule: Chem.Mol) -> Chem.Mol:
    """With bonds such as O–Na drawn as ions."""
    if not (matches := molecule.GetSubstructMatches(_IONIC_BOND)):
        return molecule
    molecule = Chem.RWMol(molecule)
    for pair in matches:
        molecule.RemoveBond(*pair)
        for atom, gain in zip(map(molecule.GetAtomWithIdx, pair), (1, -1), strict=True):
            atom.SetFormalCharge(atom.GetFormalCharge() + gain)
    return parse_smiles(Chem.MolToSmiles(molecule))


def _key(part: Chem.Mol) -> str:
    """Equal for stereoisomers, isotopologues and states of protonation."""
    neutral = _uncharged(standard_molecule(Chem.MolToSmiles(part)))
    return Chem.MolToSmiles(neutral, isomericSmiles=False)


@cache
def _listed(text: str) -> set[str]:
    return {_key(Chem.MolFromSmiles(smiles)) for smiles in text.split()}


def _role(part: Chem.Mol) -> Role:
    key, charged = _key(part), Chem.GetFormalCharge(part) != 0
    if not part.HasSubstructMatch(_ORGANIC):
        numbers, hydrogens = atom_table(part)[:2]
        is_molecule = len(numbers) > 1 and METALS.isdisjoint(numbers.tolist())  # such as I2 or SO2
        return Role.COMPOUND if is_molecule and not (charged or hydrogens.any()) else Role.INORGANIC
    if key in _listed(_SOLVENTS) and not (charged or key in _listed(_COUNTER_IONS)):
        return Role.SOLVENT
    if key in _listed(_COUNTER_IONS) or (charged and part.HasSubstructMatch(_TETRAARYL)):
        return Role.COUNTER_ION
    return Role.PLAIN_ION if charged and not _absorbs(part) else Role.COMPOUND


def _rank(part: Chem.Mol, role: Role) -> tuple[int, ...]:
    """Of two listed ions, as in choline salicylate, the parent is the aromatic or the base."""
    if role != Role.COUNTER_ION:
        return (role,)
    return role, part.HasSubstructMatch(_AROMATIC_PARENT), part.HasSubstructMatch(_CATION_OR_BASE)


def _absorbs(part: Chem.Mol) -> bool:
    return sum(bond.GetIsConjugated() for bond in part.GetBonds()) > 4


def _belongs_to(parent: Chem.Mol, part: Chem.Mol, role: Role) -> bool:
    """Whether a lesser fragment makes a salt or solvate of the parent, and not a mixture."""
    if _key(part) in _listed(_SOLVENTS) and parent.GetNumAtoms() >= 2 * part.GetNumAtoms():
        return True
    if Chem.GetFormalCharge(part) or Chem.GetFormalCharge(parent):
        return role != Role.SOLVENT
    pairs = [(parent, part), (part, parent)]
    return any(a.HasSubstructMatch(_ACID) and b.HasSubstructMatch(_BASE) for a, b in pairs)


def _uncharged(part: Chem.Mol) -> Chem.Mol:
    neutral = rdMolStandardize.Uncharger(protonationOnly=True).uncharge(part)
    return Chem.MolFromSmiles(Chem.MolToSmiles(neutral)) or Chem.Mol(part)  # as for C5H5−


def _neutral(parent: Chem.Mol, partners: list[Chem.Mol]) -> Chem.Mol:
    """The free acid or base. A quaternary ion keeps its charge, and so does a dye that needs it."""
    if parent.HasSubstructMatch(_DYE_ANION):
        return parent
    parent = _uncharged(parent)
    imine = parent.GetSubstructMatch(_DYE_BASE) or parent.GetSubstructMatch(_AURAMINE_BASE)
    has_metal = any(METALS.intersection(atom_table(part)[0].tolist()) for part in partners)
    if imine and not has_metal and not Chem.GetFormalCharge(parent):
        nitrogen = parent.GetAtomWithIdx(imine[0])
        nitrogen.SetNumExplicitHs(nitrogen.GetTotalNumHs() + 1)
        nitrogen.SetFormalCharge(1)
    return parent


def _joined(parts: list[Chem.Mol]) -> str:
    return ".".join(sorted(Chem.CanonSmiles(Chem.MolToSmiles(part)) for part in parts))


def _note(gone: list[Chem.Mol], parents: list[Chem.Mol]) -> str:
    names = {
        Chem.MolToSmiles(part) + (" (which also absorbs)" if _absorbs(part) else "")
        for part in gone
    }
    return f"stripped: {', '.join(sorted(names)) or 'repeats'}; the parent is {_joined(parents)}"
