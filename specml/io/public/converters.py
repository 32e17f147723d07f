"""From each public set's own files to specml's tables. A function is named after its set."""

import io
import pickle
import re
import tarfile
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from specml.progress import progress

Files = Iterator[tuple[str, bytes]]  # names and uncompressed contents
SPLITS = ("train", "val", "test")
# Rows of the authors' 997 large PAHs that the shipped model and its scores do not use.
_UNUSED_PAHS = """
11 22 33 34 43 61 63 107 118 132 175 176 218 220 239 240 243 251 254 257 262 304 309 324 325 339 354
360 371 372 379 390 419 424 426 432 436 444 445 462 466 475 479 480 505 506 527 551 554 562 609 615
626 629 634 649 668 678 688 706 710 712 716 723 733 736 747 753 761 773 783 785 789 794 799 802 813
830 833 835 837 852 861 864 871 878 879 897 900 901 907 908 915 938 943 957 975 976 983 987 991
"""
# File names of TUV-x, with SMILES that are model-labelled from them.
_GASES = """
CH2O C=O | CH3CHO CC=O | C2H5CHO CCC=O | CH2CHCHO C=CC=O | Methacrolein C=C(C)C=O | MVK C=CC(C)=O
CH3COCH3 CC(C)=O | CH3COCH2CH3 CCC(C)=O | CHOCHO O=CC=O | CH3COCHO CC(=O)C=O
CH3COCOCH3 CC(=O)C(C)=O | CH3COCOOH CC(=O)C(=O)O | HOCH2CHO O=CCO | Hydroxyacetone CC(=O)CO
CH3COOH CC(=O)O | CH3COOOH CC(=O)OO | CH3OOH COO | HOCH2OOH OCOO | CH3ONO2 CO[N+](=O)[O-]
C2H5ONO2 CCO[N+](=O)[O-] | nC3H7ONO2 CCCO[N+](=O)[O-] | CH3CHONO2CH3 CC(C)O[N+](=O)[O-]
1-C4H9ONO2 CCCCO[N+](=O)[O-] | 2-C4H9ONO2 CCC(C)O[N+](=O)[O-] | CH3OONO2 COO[N+](=O)[O-]
PAN CC(=O)OO[N+](=O)[O-] | PPN CCC(=O)OO[N+](=O)[O-] | t-butyl-nitrite CC(C)(C)ON=O
CH3CH3NNO CN(C)N=O | CH4 C | CF2O O=C(F)F | CClFO O=C(F)Cl | CCl2O O=C(Cl)Cl | CH3OCl COCl
CH3Cl CCl | CHCl3 ClC(Cl)Cl | CCl4 ClC(Cl)(Cl)Cl | CH3Br CBr | CH2BR2 BrCBr | CHBr3 BrC(Br)Br
CH3CCl3 CC(Cl)(Cl)Cl | CH3CFCl2 CC(F)(Cl)Cl | CHClF2 FC(F)Cl | CFC-11 FC(Cl)(Cl)Cl
CFC-12 FC(F)(Cl)Cl | CFC-113 FC(F)(Cl)C(F)(Cl)Cl | CFC-114 FC(F)(Cl)C(F)(F)Cl
CFC-115 FC(F)(F)C(F)(F)Cl | CF2Br2 FC(F)(Br)Br | CF2BrCl FC(F)(Cl)Br | CF3Br FC(F)(F)Br
CF2BrCF2Br FC(F)(Br)C(F)(F)Br | CF3CF2CHCl2 FC(F)(F)C(F)(F)C(Cl)Cl
CF2ClCF2CHFCl FC(Cl)C(F)(F)C(F)(F)Cl | perfluoro 1-iodopropane FC(F)(F)C(F)(F)C(F)(F)I
"""


class Get(Protocol):
    def __call__(self, part: str, *paths: str) -> list[bytes]:
        """The checked contents of the files of one of the catalogue's downloads."""


def dyes(get: Get) -> Files:
    def splits(part: str, folder: str) -> pd.DataFrame:
        paths = [f"uvvisml/data/splits/{folder}/scaffold/smiles_target_{s}.csv" for s in SPLITS]
        tables = zip(SPLITS, get(part, *paths), strict=True)
        return pd.concat([_table(content).assign(split=split) for split, content in tables])

    measured = splits("measured", "lambda_max_abs/combined")
    yield "lambda-max.csv.xz", _csv(measured.rename(columns={"peakwavs_max": "lambda_max"}))
    computed = splits("computed", "highest_tddft_peak/20210109_wb97xd3")
    yield "tddft-peak.csv.xz", _csv(computed.drop(columns="split"))
    name = "DB_for_chromophore_Sci_Data_rev02.csv"
    yield f"{name}.xz", get("deep4chem", f"uvvisml/data/original/joung/{name}")[0]
    names = ("photoswitches.csv", "dft_comparison.csv")
    yield from zip(names, get("photoswitches", *(f"dataset/{n}" for n in names)), strict=True)


def uv_measured(get: Get) -> Files:
    table = _table(get("spectra", "Data/UV_w_SMILES.csv")[0], header=None)
    table.columns = ["smiles", *(f"{nm} nm" for nm in range(220, 401))]
    yield "spectra.csv.xz", _csv(table, "%.4f")


def qm8(get: Get) -> Files:
    from rdkit import Chem

    table = _table(get("table", "exampledata/finetune/qm8.csv")[0])
    table["smiles"] = [Chem.CanonSmiles(each) for each in progress(table["smiles"], "Converting")]
    yield "qm8.csv.xz", _csv(table)


def gas_uv(get: Get) -> Files:
    import h5py

    gases = dict(pair.rsplit(" ", 1) for pair in re.split(r" \| |\n", _GASES.strip()))
    nm, rows = np.arange(121, 527), []
    for content in get("spectra", *(f"data/cross_sections/{name}_1.nc" for name in gases)):
        with h5py.File(io.BytesIO(content)) as file:
            x, y = file["wavelength"][:], file["cross_section_parameters"][0]
        gaps = np.diff(x)[np.searchsorted(x, nm).clip(1, len(x) - 1) - 1]
        unmeasured = (gaps > 15) & ~np.isin(nm, x)
        rows.append(np.where(unmeasured, np.nan, np.interp(nm, x, y, np.nan, np.nan)))
    table = _spectra({"smiles": list(gases.values())}, [f"{x} nm" for x in nm], np.array(rows))
    yield "cross-sections.csv.xz", _csv(table, "%.4g")


def bigqm7w(get: Get, count: int = 850) -> Files:
    """The first molecules in the authors' shuffled order."""
    from ase import Atoms

    paths = ("shuffle_index.dat", "train_spec_01000.txt")
    order, spectra = get("spectra", *(f"ML_spectrum/trainingset_data/{p}" for p in paths))
    numbers = order.decode().split()[:count]
    ids = [f"bigqm7w-{number}" for number in numbers]
    labels = [f"{(n + 0.5) * 120 / 128} nm" for n in range(128)]
    columns = {"id": ids, "fold": np.arange(len(ids)) % 5}
    table = _spectra(columns, labels, np.loadtxt(io.BytesIO(spectra))[:count])
    yield "spectra.csv.xz", _csv(table, "%.8f")
    files = get("structures", *(f"ML_spectrum/geoms_bigqQM7w_UFF/{n}.xyz" for n in numbers))
    molecules = [Atoms(*_xyz(f), info={"id": id}) for id, f in zip(ids, files, strict=True)]
    yield "structures.extxyz.xz", _extxyz(molecules)


def pah_ir(get: Get) -> Files:
    def read(version: str, prefix: str, step: float) -> pd.DataFrame:
        paths = (f"{prefix}{region}PAHs Dataset.pickle" for region in ("", "ALL_High_"))
        low, high = (_ArraysOnly(io.BytesIO(each)).load() for each in get(version, *paths))
        values = np.hstack([low["sequences"], high["sequences"]])
        columns = {
            "id": [f"pahdb-{version}-{n}" for n in range(len(values))],
            "smiles": [with_double_bonds(s) for s in progress(low["smiles"], "Converting")],
            "smiles_connectivity": low["smiles"],
        }
        labels = [f"{0.21 + step * (n + 0.5):.3f} cm-1" for n in range(values.shape[1])]
        return _spectra(columns, labels, values)

    small = read("3.2", "3.2_CH_Cleaner ", 18.13404531)
    places = np.random.RandomState(13).permutation(len(small)).argsort()  # the authors' shuffle
    small.insert(3, "fold", np.minimum(places // (len(small) // 5), 4))
    yield "pahdb-3.2.csv.xz", _csv(small, "%.6g")
    large = read("4.0-large", "4.0_CH_Cleaner 50_100_", 18.23)
    unused = large.index.isin(map(int, _UNUSED_PAHS.split()))
    yield "pahdb-4.0-large.csv.xz", _csv(large[~unused], "%.6g")


def water_eda(get: Get) -> Files:
    from ase import Atoms

    steps = [f"{step:06}" for step in range(90000, 90018, 2)]
    paths = (f"data/Bulk_water_ALMO_karhan/{step}/bulk.{step}.tar.gz" for step in steps)
    frames, tables = [], []
    for n, (step, content) in enumerate(zip(steps, get("bulk", *paths), strict=True)):
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            coordinates, cell, terms = (
                archive.extractfile(name).read()  # type: ignore[union-attr]
                for name in (f"bulk.{step}.x", f"bulk.{step}.c", "EDA.terms")
            )
        info = {"id": f"bulk-{step}", "split": "train" if n < 7 else "test"}
        lengths = np.array(cell.split()[1:], float)
        frames.append(Atoms(*_xyz(coordinates, 0), cell=lengths, pbc=True, info=info))
        pairs = _table(terms, sep=r"\s+", names=["acceptor", "donor", "energy_hartree"])
        pairs = pairs[(pairs.donor != pairs.acceptor) & (pairs.energy_hartree.abs() > 1e-6)]
        tables.append(pairs.assign(id=info["id"])[["id", "donor", "acceptor", "energy_hartree"]])
    yield "bulk125.extxyz", _extxyz(frames)
    yield "bulk125-pairs.csv.xz", _csv(pd.concat(tables))
    path = "data/data_CPO-27/Cu_2_Water_2/Cu2W2_coord_0_modified.cif"
    yield "cpo27-cu-water.cif", get("confined", path)[0]
    yield "Zn-DOBDC.cif", get("zinc", "structures/mofs/cif/Zn-DOBDC.cif")[0]
    yield "Cu-MOF-74.cif", get("copper", "examples/data/Cu-MOF-74.cif")[0]


def water_boxes(get: Get) -> Files:
    from ase import Atoms

    sets = [f"data_{n}/set.00{part}" for n, part in ((0, 0), (1, 0), (1, 1), (2, 0), (3, 0))]
    paths = (f"examples/water/data/{each}/{name}.npy" for each in sets for name in ("coord", "box"))
    arrays = [np.load(io.BytesIO(content)) for content in get("frames", *paths)]
    frames = []
    for name, positions, boxes in zip(sets, arrays[::2], arrays[1::2], strict=True):
        for n, (xyz, box) in enumerate(zip(positions, boxes, strict=True)):
            frame = Atoms("O64H128", xyz.reshape(-1, 3), cell=box.reshape(3, 3), pbc=True)
            frame.info = {"source": name, "index": n}
            frames.append(frame)
    yield "unlabelled64.extxyz.xz", _extxyz(frames)


def with_double_bonds(connectivity: str) -> str:
    """An ordinary SMILES from one of single bonds, with as many electrons paired as can be."""
    import networkx as nx
    from rdkit import Chem, rdBase

    molecule = Chem.MolFromSmiles(connectivity)
    free = [range(atom.GetNumRadicalElectrons()) for atom in molecule.GetAtoms()]
    bonds = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in molecule.GetBonds()]
    electrons = nx.Graph([((i, a), (j, b)) for i, j in bonds for a in free[i] for b in free[j]])
    for (i, _), (j, _) in nx.max_weight_matching(electrons):
        bond = molecule.GetBondBetweenAtoms(i, j)
        bond.SetBondType(Chem.BondType.values[int(bond.GetBondType()) + 1])
    for atom in molecule.GetAtoms():
        atom.SetNumRadicalElectrons(0)
    Chem.SanitizeMol(molecule, Chem.SANITIZE_ALL ^ Chem.SANITIZE_SETAROMATICITY)
    kekule = Chem.MolToSmiles(molecule)
    Chem.SetAromaticity(molecule)
    with rdBase.BlockLogs():  # RDKit cannot read back a few of the largest aromatic systems
        return aromatic if Chem.MolFromSmiles(aromatic := Chem.MolToSmiles(molecule)) else kekule


class _ArraysOnly(pickle.Unpickler):
    """Builds NumPy arrays, and can call nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        rebuild = np.empty(0).__reduce__()[0]
        allowed = {"_reconstruct": rebuild, "ndarray": np.ndarray, "dtype": np.dtype}
        if name not in allowed:
            raise pickle.UnpicklingError(f"{module}.{name} is not part of an array")
        return allowed[name]


def _table(content: bytes, **options: Any) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(content), **options)


def _spectra(columns: dict[str, Any], labels: Sequence[str], values: np.ndarray) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(columns), pd.DataFrame(values, columns=labels)], axis=1)


def _csv(table: pd.DataFrame, float_format: str | None = None) -> bytes:
    return table.to_csv(index=False, float_format=float_format, lineterminator="\n").encode()


def _xyz(content: bytes, header: int = 2) -> tuple[list[str], np.ndarray]:
    rows = [line.split() for line in content.decode().splitlines()[header:] if line.strip()]
    return [row[0] for row in rows], np.array([row[1:4] for row in rows], float)


def _extxyz(frames: list[Any]) -> bytes:
    from ase.io import write

    write(text := io.StringIO(), frames, format="extxyz")
    return text.getvalue().encode()
