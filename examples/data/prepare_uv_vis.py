"""The tables that `uv-vis` and `lambda-max` are trained and scored on.

    python examples/data/prepare_uv_vis.py DATA OUT

DATA holds the folders uv-vis, uv-measured, gas-uv, dyes and qm8. OUT gets a table for each source,
with its training and validation rows, and OUT/test the test rows. A molecule that is held out of
one source is trained on in none, whatever its stereochemistry, salt, protonation or tautomer.
"""

import sys
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator

import specml
from specml.data.chemistry import identify
from specml.data.solvents import find_solvent
from specml.data.splits import split
from specml.errors import InputError
from specml.spectra.units import EV_PER_HARTREE

EV_NM = 1239.842
EPSILON_PER_CM2 = 2.6153e20
ELEMENTS = {1, 5, 6, 7, 8, 9, 14, 15, 16, 17, 34, 35, 53}
METALS = {12, 28, 29, 30, 46}
SOLVENT_WORDS = {
    "ethanol (": "ethanol", "% acetone": "acetone", "chloronaph": "chlorobenzene",
    "HPLC": "methanol", "PBS": "water", "PPB": "water", "MOPS": "water", "buffer": "water",
    "water": "water", "aq": "water", "H2SO4": "water",
}  # fmt: skip
CHANGES_THE_FORM = "basic|NaOH|H2SO4|HCl|pH 10"
CUT_OFFS = {
    "toluene": 286, "benzene": 280, "acetone": 330, "chloroform": 245, "dimethylformamide": 270,
    "dimethyl sulfoxide": 265, "pyridine": 305, "dichloromethane": 233, "chlorobenzene": 290,
    "tetrahydrofuran": 220, "dioxane": 220, "diethyl ether": 215,
}  # fmt: skip
UNSATURATED = Chem.MolFromSmarts("[a,$(*=,#*)]")
MORGAN = rdFingerprintGenerator.GetMorganGenerator(1)
QUANTITIES = {"epsilon": "epsilon", "gases": "epsilon", "shapes": "absorbance"}
QUANTITIES |= {"drugs": "absorbance", "emission": "intensity"}
LEVELS = {"computed-peaks": "TD-ωB97X-D3", "metabolites": "TD-B3LYP", "qm8": "CC2"}


@cache
def parts(smiles):
    """The largest fragment, and the metals beside it."""
    molecule = Chem.MolFromSmiles(smiles)
    if molecule is None:
        return None, ()
    fragments = Chem.GetMolFrags(molecule, asMols=True) if "." in smiles else [molecule]
    metals = {f.GetAtomWithIdx(0).GetAtomicNum() for f in fragments if f.GetNumAtoms() == 1}
    return max(fragments, key=Chem.Mol.GetNumHeavyAtoms), tuple(sorted(metals & METALS))


def frame(molecule):
    """The heavy atoms and their bonds, with no orders, charges or hydrogens."""
    bare = Chem.RWMol()
    for atom in molecule.GetAtoms():
        copy = Chem.Atom(atom.GetAtomicNum())
        copy.SetNoImplicit(True)
        bare.AddAtom(copy)
    for i, j in np.argwhere(np.triu(Chem.GetAdjacencyMatrix(molecule))).tolist():
        bare.AddBond(i, j, Chem.BondType.SINGLE)
    bare.UpdatePropertyCache(strict=False)
    return Chem.MolToSmiles(bare)


@cache
def key(smiles):
    """Equal for stereoisomers, salts, tautomers, and an acid and its base."""
    molecule, metals = parts(smiles)
    if molecule is None:
        return ""
    molecule = Chem.RemoveAllHs(molecule, sanitize=False)
    hydrogens = molecule.GetNumAtoms(onlyExplicit=False) - molecule.GetNumAtoms()
    return f"{frame(molecule)} {hydrogens - Chem.GetFormalCharge(molecule)} {metals}"


@cache
def scaffold(smiles):
    return frame(Chem.MurckoDecompose(parts(smiles)[0]))


@cache
def usable(smiles):
    molecule = parts(smiles)[0]
    if molecule is None or molecule.GetNumHeavyAtoms() > 150:
        return False
    allowed = ELEMENTS | METALS | {3, 11, 19, 20}
    atoms = Chem.MolFromSmiles(smiles).GetAtoms() if "[" in smiles else ()
    return all(
        a.GetAtomicNum() in allowed
        and (a.GetAtomicNum() in METALS or not a.GetNumRadicalElectrons())
        for a in atoms
    )


@cache
def solvent(text):
    """A solvent that specml knows, or none."""
    if not isinstance(text, str):
        return ""
    try:
        return find_solvent(text).name
    except InputError:
        return next((name for word, name in SOLVENT_WORDS.items() if word in text), "")


def chromophore(smiles):
    """Equal for molecules that differ only far from their multiple bonds, as lipids do."""
    molecule = parts(smiles)[0]
    atoms = [i for (i,) in molecule.GetSubstructMatches(UNSATURATED)] or None
    found = MORGAN.GetSparseCountFingerprint(molecule, **({"fromAtoms": atoms} if atoms else {}))
    return tuple(sorted(found.GetNonzeroElements()))


def read(data):
    """Every source, with a `split` for each row."""

    def table(name):
        return pd.read_csv(data / f"{name}.csv.xz")

    tables = {name: table(f"uv-vis/{name}") for name in ("epsilon", "shapes", "emission")}

    drugs = table("uv-measured/spectra")
    read = specml.read(data / "uv-measured/spectra.csv.xz", quantity="absorbance")
    fifths = split(read, method="scaffold", test=0.2)._asdict()
    where = {sample.smiles: name for name, part in fifths.items() for sample in part}
    tables["drugs"] = drugs.copy().assign(split=drugs["smiles"].map(where))

    gases = table("gas-uv/cross-sections").set_index("smiles").loc[:, "200 nm":] * EPSILON_PER_CM2
    gases = gases[gases.notna().sum(axis=1) > 20].copy().reset_index()
    tables["gases"] = gases.assign(solvent="hexane", split="train")

    deep = pd.read_csv(next((data / "dyes").glob("DB_for_chromophore*")))
    deep = deep[deep["Chromophore"] != deep["Solvent"]]  # those are solids
    names = {"Chromophore": "smiles", "Solvent": "solvent", "Emission max (nm)": "lambda_emission"}
    names |= {"Quantum yield": "quantum_yield", "log(e/mol-1 dm3 cm-1)": "log_epsilon"}
    deep = deep.rename(columns=names)[list(names.values())]
    maxima, peaks = table("dyes/lambda-max"), table("uv-vis/peaks").assign(split="train")
    for rows in (deep, maxima, peaks):
        rows["pair"] = rows["smiles"].map(canonical) + " " + rows["solvent"].map(solvent)
    extras = deep.drop(columns=["smiles", "solvent"]).groupby("pair").median()
    mined = peaks["collection"] == "cdex"
    maxima = maxima.join(extras, on="pair")
    # Rows of `lambda-max` that only text mining found are as noisy as the rest of that collection.
    noisy = maxima["pair"].isin(peaks["pair"][mined]) & ~maxima["pair"].isin(peaks["pair"][~mined])
    noisy &= maxima["split"] == "train"
    held = maxima[maxima["split"] != "train"]
    dyes = pd.concat([maxima[(maxima["split"] == "train") & ~noisy], peaks[~mined]])
    dyes = dyes[dyes["lambda_max"] != 0].groupby("pair", as_index=False).first()
    known = dyes["pair"]
    dyes = pd.concat([dyes, held], ignore_index=True).drop(columns=["pair", "collection"])
    stokes = dyes["lambda_emission"] - dyes["lambda_max"]
    dyes = dyes.assign(stokes_shift=stokes.where(stokes > 0)).sample(frac=1, random_state=0)
    # Some dyes were measured in thirty solvents. Their further rows are drawn less often.
    again = dyes["smiles"].map(canonical).duplicated() & (dyes["split"] == "train")
    tables["dyes"], tables["solvent-series"] = dyes[~again].sort_index(), dyes[again].sort_index()
    mined = pd.concat([maxima[noisy], peaks[mined & ~peaks["pair"].isin(maxima["pair"])]])
    mined = mined[~mined["pair"].isin(known) & mined["lambda_max"].between(200, 1100)]
    tables["mined"] = mined[["smiles", "solvent", "lambda_max", "log_epsilon", "split"]]

    computed = table("dyes/tddft-peak")
    computed = computed.loc[computed["smiles"].str.len().nsmallest(12_000).index]  # the cheapest
    computed["lambda_max"] = (EV_NM / computed.pop("energy_max_osc")).round(1)
    tables["computed-peaks"] = computed.assign(solvent="hexane", split="train")

    states = table("uv-vis/metabolite-states").sort_values("wavelength (nm)", ascending=False)
    states = states.assign(n=states.groupby("id").cumcount() + 1)
    states = states.rename(columns={"wavelength (nm)": "wavelength", "f": "strength"})
    states = states.pivot(index="id", columns="n")
    states.columns = [f"{name}_{n}" for name, n in states.columns]
    metabolites = table("uv-vis/metabolites").join(states, on="id").drop(columns="id")
    metabolites = metabolites[metabolites["smiles"].map(usable)]
    size = metabolites["smiles"].map(lambda smiles: parts(smiles)[0].GetNumHeavyAtoms())
    metabolites = metabolites.loc[size[size <= 60].sort_values(kind="stable").index]
    metabolites = metabolites[~metabolites["smiles"].map(key).duplicated()]
    metabolites = metabolites.groupby(metabolites["smiles"].map(chromophore)).head(2)
    tables["metabolites"] = metabolites.assign(solvent="water", split="train")

    qm8 = table("qm8/qm8")
    small = qm8[["smiles"]].assign(solvent="hexane", split="train")
    for n in (1, 2):
        small[f"wavelength_{n}"] = (EV_NM / EV_PER_HARTREE / qm8[f"E{n}-CC2"]).round(2)
        small[f"strength_{n}"] = qm8[f"f{n}-CC2"].clip(lower=0).round(5)
    small = small[small["smiles"].map(usable)]
    tables["qm8"] = small.groupby(small["smiles"].map(chromophore)).head(1)[::2]
    return tables


@cache
def canonical(smiles):
    molecule = parts(smiles)[0]
    return Chem.MolToSmiles(molecule, isomericSmiles=False) if molecule else smiles


def with_maxima(rows):
    """With λmax: the top of the highest band past 300 nm, or past 240 if those are weak."""
    nm, found = np.arange(240, 801), []
    blur = np.exp(-0.5 * (np.log(nm[:, None] / nm) / 0.025) ** 2)
    absolute = rows["quantity"].iloc[0] == "epsilon"
    for values in rows.loc[:, "240 nm":"800 nm"].to_numpy(float):
        known, values = np.isfinite(values), np.nan_to_num(values)
        smooth = np.where(known, blur @ values / (blur @ known + 1e-9), np.nan)
        tops = np.flatnonzero((smooth > np.roll(smooth, 1)) & (smooth > np.roll(smooth, -1)))
        tops = tops[(tops > 0) & (tops < len(nm) - 1)]
        if (far := nm[tops] > 300).any() and (not absolute or smooth[tops[far]].max() > 2000):
            tops = tops[far]
        band = tops[smooth[tops].argmax()] if len(tops) else 0
        top = np.argmax(values * (np.abs(np.log(nm / nm[band])) < 0.05))
        clear = len(tops) and values[top] > max(0.01 * values.max(), 100 * absolute)
        found.append((nm[top], np.log10(values[top])) if clear else (np.nan, np.nan))
    maxima = pd.DataFrame(found, rows.index, ["lambda_max", "log_epsilon"])
    return rows.join(maxima if absolute else maxima["lambda_max"])


def write(rows, path):
    """A table, less what lies past each solvent's cut-off, or a data set of computed states."""
    if "strength_1" in rows:
        energies = EV_NM / EV_PER_HARTREE / rows.filter(like="wavelength_").to_numpy()
        strengths = rows.filter(like="strength_").to_numpy()
        samples = [
            specml.Sample(
                id=f"{row.source} {row.Index}",
                smiles=row.smiles,
                solvent=row.solvent,
                level=row.level,
                split=row.split,
                columns={"source": row.source},
                spectra=(specml.Sticks(own, f, complete_to=own.max()),),
            )
            for row, own, f in zip(rows.itertuples(), energies, strengths, strict=True)
        ]
        return specml.Dataset(list(map(identify, samples))).save(path.with_suffix(".h5"))
    if path.name in ("epsilon", "shapes"):
        cut_offs = rows["solvent"].map(CUT_OFFS).fillna(205).to_numpy()
        spectra = rows.loc[:, "200 nm":"800 nm"].mask(np.arange(200, 801) < cut_offs[:, None])
        rows = with_maxima(rows.loc[:, ~rows.columns.str.endswith(" nm")].join(spectra))
    return rows.to_csv(path.with_suffix(".csv"), index=False, float_format="%.6g")


def in_more_solvents(out):
    """Weak bands are known mostly from gases and calculations. So that those teach every solvent,
    OUT/varied has their rows in several.
    """
    (out / "varied").mkdir(exist_ok=True)
    solvents = ("ethanol", "hexane", "ethanol", "dichloromethane", "water")
    gases = pd.read_csv(out / "gases.csv")
    gases = pd.concat([gases.copy().assign(solvent=name) for name in solvents])
    gases.to_csv(out / "varied/gases.csv", index=False)
    for name, choice in (("qm8", solvents), ("metabolites", ("water", "ethanol"))):
        samples = zip(specml.read(out / f"{name}.h5"), cycle(choice))
        varied = specml.Dataset([replace(sample, solvent=each) for sample, each in samples])
        varied.save(out / "varied" / f"{name}.h5")


def main(data, out):
    rdBase.DisableLog("rdApp.*")
    (out / "test").mkdir(parents=True, exist_ok=True)
    tables = read(data)
    scored = pd.read_csv(data / "uv-vis/outside-index.csv")["smiles"].tolist()
    scored += pd.read_csv(data / "dyes/photoswitches.csv")["SMILES"].tolist()
    held = {"val": set(), "test": set(map(key, scored))}
    for rows in tables.values():
        for name, keys in held.items():
            keys.update(rows["smiles"][rows["split"] == name].map(key))

    trained, tests = set(), {}
    for name, rows in tables.items():
        rows, keys = rows.copy(), rows["smiles"].map(key)
        testing = rows["split"] == "test"
        kept = rows["smiles"].map(usable) & ~keys.isin(held["test"]) & ~testing
        kept &= (rows["split"] == "val") | ~keys.isin(held["val"])
        if "solvent" in rows:  # the SMILES is not what was in the cuvette
            kept &= ~rows["solvent"].fillna("").str.contains(CHANGES_THE_FORM)
            rows["solvent"] = rows["solvent"].map(solvent)
        if name in ("epsilon", "shapes", "emission"):  # hydrochlorides, drawn as the free base
            kept &= ~rows["smiles"].str.contains(r"^Cl\.|\.Cl$")
        rows = rows.assign(source=name, level=LEVELS.get(name, "measured"))
        if name in QUANTITIES:
            kind = "emission" if name == "emission" else "absorption"
            rows = rows.assign(quantity=QUANTITIES[name], kind=kind)
        write(rows[kept], out / name)
        if testing.any():
            tests[name] = rows[testing]
        trained.update(rows["smiles"][kept & (rows["split"] == "train")].map(scaffold))
        print(name, rows["split"][kept].value_counts().to_dict(), "test:", testing.sum())

    in_more_solvents(out)
    dyes = tests["dyes"]
    dyes["new_scaffold"] = [bool(key(s)) and scaffold(s) not in trained for s in dyes["smiles"]]
    for name in ("epsilon", "shapes"):
        tests[name] = with_maxima(tests[name])
    for name, rows in tests.items():
        rows.to_csv(out / "test" / f"{name}.csv", index=False, float_format="%.6g")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
