"""Virtual libraries, enumerated one molecule at a time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from rdkit import Chem, rdBase
from rdkit.Chem import rdChemReactions

from specml.data.sample import Sample
from specml.data.smiles import parse_smiles
from specml.errors import InputError
from specml.io.options import ReadOptions
from specml.io.sources import structures

_ACTIVATOR = "[$([OX2H]),$([NX3;!$(N[C,S]=O);!$([N+])])]"
_COUPLING = "[NH2;$(Nc):1].[cH;{}:2]>>[NH0:1]=N[cH0:2]"
# Of a reaction's steps, the first that applies counts. A diazotised amine attacks para to an amino
# or hydroxy group, or else beside it: at the α position, in a naphthalene.
REACTIONS = {
    "azo-coupling": [
        _COUPLING.format(f"$(c1aac({_ACTIVATOR})aa1)"),
        _COUPLING.format(f"$(c([aR2])c{_ACTIVATOR})"),
        _COUPLING.format(f"$(cc{_ACTIVATOR})"),
    ]
}


def from_scaffold(scaffold: str, groups: Mapping[int, Any]) -> Iterator[Sample]:
    """Every choice of R-groups. The scaffold marks their places as [*:1], [*:2] and so on.

    A group joins at its `*`, or else at its first atom, and `H` leaves the place bare.
    """
    places = sorted({int(n) for n in re.findall(r"\[\*:(\d+)]", scaffold)})
    if not places or places != sorted(groups):
        raise InputError(
            f"the scaffold has the places {places}, but there are groups for {sorted(groups)}"
        )
    parse_smiles(scaffold)
    choices = [[(s.id or s.smiles, _group(s)) for s in _listed(groups[n])] for n in places]
    core = Chem.RWMol(Chem.MolFromSmiles(scaffold))
    dummies = [(atom, atom.GetAtomMapNum()) for atom in core.GetAtoms() if not atom.GetAtomicNum()]
    for label, (atom, _) in enumerate(dummies, 1):  # a place may stand twice
        atom.SetAtomMapNum(label)

    def molecules() -> Iterator[Sample]:
        for choice in product(*choices):
            chosen, whole = dict(zip(places, choice, strict=True)), core
            for label, (_, place) in enumerate(dummies, 1):
                part = chosen[place][1]
                part.GetAtomWithIdx(part.GetSubstructMatch(_DUMMY)[0]).SetAtomMapNum(label)
                whole = Chem.CombineMols(whole, part)
            yield _sample(Chem.molzip(whole), {f"R{n}": name for n, (name, _) in chosen.items()})

    return molecules()


def from_reaction(reaction: str, reactants: Sequence[Any]) -> Iterator[Sample]:
    """The products of a reaction SMARTS, or of `azo-coupling`, with a list for each reactant."""
    try:
        with rdBase.BlockLogs():
            steps = [
                rdChemReactions.ReactionFromSmarts(s) for s in REACTIONS.get(reaction, [reaction])
            ]
    except (ValueError, RuntimeError):
        raise InputError(
            f"{reaction!r} is neither a reaction SMARTS nor {', '.join(REACTIONS)}"
        ) from None
    if (needed := steps[0].GetNumReactantTemplates()) != len(reactants):
        raise InputError(f"the reaction takes {needed} lists of reactants, not {len(reactants)}")
    lists = [
        [(s.id or s.smiles, _parsed(s, s.smiles)) for s in _listed(each)] for each in reactants
    ]

    def molecules() -> Iterator[Sample]:
        for choice in product(*lists):
            names, parts = zip(*choice, strict=True)
            columns = {f"reactant_{n}": name for n, name in enumerate(names, 1)}
            outcomes = next(filter(None, (step.RunReactants(parts) for step in steps)), ())
            made = [_sample(outcome[0], columns) for outcome in outcomes]
            yield from {sample.smiles: sample for sample in made}.values()
            if not made:
                yield Sample(columns=columns, error=f"{' and '.join(names)} do not react")

    return molecules()


_DUMMY = Chem.MolFromSmarts("[#0]")


def _listed(source: Any) -> list[Sample]:
    """From a file, a list, or SMILES with commas between them."""
    if isinstance(source, str) and not (
        len(source) < 250 and Path(source).suffix and Path(source).exists()
    ):
        source = source if source.endswith((".smi", ".csv")) else source.split(",")
    found = structures(source, ReadOptions(targets=False))
    return [
        Sample("" if s.id.isdigit() else s.id, s.place, s.error, smiles=s.smiles) for s in found
    ]


def _parsed(sample: Sample, smiles: str) -> Chem.Mol:
    try:
        if sample.error:
            raise InputError(sample.error)
        return Chem.Mol(parse_smiles(smiles))
    except InputError as error:
        raise InputError(f"{sample.place}: {error}" if sample.place else str(error)) from None


def _group(sample: Sample) -> Chem.Mol:
    smiles = "[H]" if sample.smiles == "H" else sample.smiles
    molecule = _parsed(sample, smiles if "*" in smiles else f"*{smiles}")
    if len(molecule.GetSubstructMatches(_DUMMY)) != 1:
        raise InputError(f"the group {sample.smiles} must join at exactly one *")
    return molecule


def _sample(molecule: Chem.Mol, columns: dict[str, str]) -> Sample:
    try:
        with rdBase.BlockLogs():
            return Sample(smiles=Chem.MolToSmiles(Chem.RemoveHs(molecule)), columns=columns)
    except ValueError as error:
        return Sample(columns=columns).failed(error)
