"""Solvents by name, abbreviation or SMILES."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from specml.errors import InputError, unknown

# SMILES, dielectric constant and refractive index near 25 °C, and names. Models know the first
# twenty by their place, so new ones go at the end.
_TABLE = """
ClCCl 8.93 1.424 dichloromethane|DCM|CH2Cl2|CD2Cl2|MC|methylene chloride
C1CCOC1 7.58 1.407 tetrahydrofuran|THF
CC#N 35.94 1.344 acetonitrile|MeCN|ACN|CH3CN|CD3CN|AN
ClC(Cl)Cl 4.81 1.446 chloroform|CHCl3|trichloromethane|CDCl3|Chl|CF|TCM
Cc1ccccc1 2.38 1.497 toluene|PhMe|tol
CO 32.66 1.328 methanol|MeOH|CH3OH|CD3OD|MeOD
CCO 24.55 1.361 ethanol|EtOH|C2H5OH
CS(C)=O 46.45 1.479 dimethyl sulfoxide|DMSO|dimethyl sulphoxide
O 78.36 1.333 water|H2O|aqueous|D2O|Wat
CN(C)C=O 36.71 1.430 dimethylformamide|DMF|N,N-dimethylformamide
C1CCCCC1 2.02 1.426 cyclohexane|CH|CHX|C6H12
CCCCCC 1.88 1.375 hexane|hexanes|Hex|alkane|Alk
CCOC(C)=O 6.02 1.372 ethyl acetate|EtOAc|AcOEt|EA
C1COCCO1 2.21 1.422 dioxane|1,4-dioxane
CC(C)=O 20.56 1.359 acetone|propanone
c1ccccc1 2.27 1.501 benzene|C6H6|C6D6|PhH|Benz
CC(C)O 19.92 1.377 isopropanol|2-propanol|propan-2-ol|IPA|iPrOH|isopropyl alcohol
CCCCO 17.51 1.399 butanol|1-butanol|butan-1-ol|BuOH
CCOCC 4.20 1.352 diethyl ether|ether|Et2O|DEE
CCCO 20.45 1.386 propanol|1-propanol|propan-1-ol|PrOH
ClC(Cl)(Cl)Cl 2.24 1.460 carbon tetrachloride|CCl4|tetrachloromethane
CCCCCCC 1.92 1.388 heptane
CCCCOCCCC 3.08 1.399 dibutyl ether|Bu2O
CC1CCCCC1 2.02 1.423 methylcyclohexane|MCH
OCC(F)(F)F 26.67 1.291 trifluoroethanol|2,2,2-trifluoroethanol|TFE
OCCO 37.70 1.432 ethylene glycol|glycol|EG
CCCCCCCCO 10.34 1.430 octanol|1-octanol
c1ccncc1 12.91 1.510 pyridine|py
CC1CCCO1 6.97 1.406 2-methyltetrahydrofuran|2-MeTHF|MeTHF|MTHF
CCCCCCO 13.30 1.418 hexanol|1-hexanol
CC(C)(C)O 12.47 1.388 tert-butanol|t-butanol|tBuOH
Clc1ccccc1 5.62 1.525 chlorobenzene|PhCl|CB|MCB
OCC(O)CO 42.50 1.475 glycerol|glycerin
CCCCCO 13.90 1.410 pentanol|1-pentanol
NC=O 109.5 1.447 formamide
CCN(CC)CC 2.42 1.401 triethylamine|TEA|Et3N
ClCCCl 10.36 1.445 1,2-dichloroethane|dichloroethane|DCE
CC(C)CO 17.93 1.396 isobutanol
CC1COC(=O)O1 64.92 1.422 propylene carbonate|PC
OCCOCCO 31.69 1.448 diethylene glycol
CC(=O)O 6.17 1.372 acetic acid|AcOH
CCCCC 1.84 1.357 pentane
CC(C)OC(C)C 3.88 1.368 diisopropyl ether
CCCCCCCCCCO 8.10 1.437 decanol|1-decanol
CNC=O 182.4 1.432 N-methylformamide|NMF
N#Cc1ccccc1 25.20 1.528 benzonitrile|PhCN|BZN
CC(C)CC(C)(C)C 1.94 1.391 isooctane|2,2,4-trimethylpentane
CC(=O)N(C)C 37.78 1.438 dimethylacetamide|DMA|DMAc|N,N-dimethylacetamide
CCCCOC(C)=O 5.01 1.394 butyl acetate|BuOAc
CCCC#N 24.83 1.384 butyronitrile
O=C(O)C(F)(F)F 8.55 1.285 trifluoroacetic acid|TFA
CN1CCCC1=O 32.20 1.470 N-methylpyrrolidone|NMP
COCCOC 7.20 1.380 dimethoxyethane|DME|1,2-dimethoxyethane
Clc1ccccc1Cl 9.93 1.551 o-dichlorobenzene|1,2-dichlorobenzene|ODCB|o-DCB|DCB
S=C=S 2.64 1.627 carbon disulfide|CS2
Cc1ccccc1C 2.57 1.505 o-xylene|xylene
CCC(C)=O 18.11 1.379 butanone|2-butanone|MEK
C[N+](=O)[O-] 35.87 1.382 nitromethane|MeNO2
COc1ccccc1 4.33 1.517 anisole
"""


class Solvent(NamedTuple):
    name: str
    smiles: str
    dielectric_constant: float | None = None
    refractive_index: float | None = None


def _key(name: str) -> str:
    """A name without its letter case, subscripts, n- or deuteration."""
    name = unicodedata.normalize("NFKC", name).strip().lower()
    return re.sub(r"^n-|-d\d+$|[\s_-]", "", name)


_ROWS = [line.split(" ", 3) for line in _TABLE.strip().splitlines()]
SOLVENTS = [Solvent(names.split("|")[0], s, float(e), float(n)) for s, e, n, names in _ROWS]
_BY_NAME = {
    name: solvent
    for row, solvent in zip(_ROWS, SOLVENTS, strict=True)
    for name in row[3].split("|")
}
_BY_KEY = {_key(name): solvent for name, solvent in _BY_NAME.items()}
# A buffer, or a dilute acid, base or salt, and the amounts and other words that go with one.
_AQUEOUS = re.compile(
    r"\b(water|h2o|aq|aqueous|buffer(ed)?|saline|d?pbs?|ppb|tbs|hbss|ssc|hepes|tris|mops|mes|pipes"
    r"|ph ?\d[\d.]*|\d[\d.]* ?[mµμ]?[mn] ?(aq)? ?(hcl|h2so4|hclo4|naoh|koh|nacl|kcl))\b"
)
_SOLUTES = re.compile(
    r"\b(\d[\d.]* ?([mµμ]?[mnx])?|hcl|h2so4|naoh|koh|nacl|kcl|edta|sodium|potassium|ammonium|in|at"
    r"|to|phosphate|borate|acetate|citrate|(bi)?carbonate|solution|distilled|deioni[sz]ed)\b|\W"
)
# Capitals that would parse as a SMILES, but are far likelier to be initials.
_INITIALS = re.compile(r"(?![CO]+$)[A-Z]{2,3}|(?=.*[BPF])[A-Z]{4,5}")


@lru_cache(1024)
def find_solvent(text: str) -> Solvent:
    """A listed solvent by any of its names or its SMILES, or any other by its SMILES.

    A buffer is water. A mixture of solvents is an error.
    """
    from rdkit import Chem

    from specml.data.smiles import standard_molecule

    text = text.strip()
    if named := _BY_KEY.get(_key(text)):
        return named
    rest, aqueous = _AQUEOUS.subn(" ", unicodedata.normalize("NFKC", text).lower())
    if aqueous and not _SOLUTES.sub("", rest):
        return _BY_NAME["water"]
    words = re.split(r"[/:+,;%()–]|\bin\b|\band\b|(?<=[a-z]{2})-|\b[\d.]+\b", rest)
    mixture = InputError(f"the solvent {text!r} is a mixture: name the one that is most of it")
    if len({_BY_KEY.get(_key(word)) for word in [*words, "water" if aqueous else ""]} - {None}) > 1:
        raise mixture
    try:
        molecule = standard_molecule(text)
    except InputError:
        raise unknown("solvent", text, _BY_NAME, listed=False) from None
    smiles = Chem.MolToSmiles(molecule, isomericSmiles=False)
    if listed := next((s for s in SOLVENTS if Chem.CanonSmiles(s.smiles) == smiles), None):
        return listed
    if "." in smiles and "+" not in smiles:
        raise mixture
    if _INITIALS.fullmatch(text):
        explicit = Chem.MolToSmiles(molecule, allHsExplicit=True)
        raise InputError(
            f"unknown solvent abbreviation {text!r}: give its name, or {explicit} if it is a SMILES"
        )
    return Solvent(smiles, smiles)
