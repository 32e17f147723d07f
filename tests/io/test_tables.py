"""Encodings, sheets and columns of tables, their kinds of spectra, and outputs that are inputs."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import specml
from specml import Grid, InputError, Spectrum
from specml.io.formats.jcamp.writer import block
from specml.io.options import ReadOptions
from specml.io.sources import structures

ETHANOL = "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"


def rows(path, **options):
    return list(structures(path, ReadOptions(targets=False, **options)))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("plain_rows", [0, 12_000])
def test_encodings(file, encoding, plain_rows):
    text = "name\tsmiles\n" + "a\tCCO\n" * plain_rows + "café, 5 µM\tCCN\n"
    assert rows(file("a.txt", text.encode(encoding)))[-1].id == "café, 5 µM"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "name smiles\na CCO\n"),
        ("a.csv", "Canonical SMILES\nCCO\n"),
        ("a.csv", "CanonicalSMILES,IsomericSMILES\nC,CCO\n"),
        ("a.csv", "ConnectivitySMILES,SMILES\nC,CCO\n"),
        ("a.csv", f'InChIKey,InChI\nLFQSCWFLJHTTHZ,"{ETHANOL}"\n'),
        ("a.csv", f"InChI\n{ETHANOL}\n"),
        ("a.csv", f"smiles;inchi\n;{ETHANOL}\n"),
        ("a.smi", f"{ETHANOL} ethanol\n"),
    ],
)
def test_the_column_of_molecules(file, name, text):
    assert [sample.smiles for sample in rows(file(name, text))] == ["CCO"]


def test_an_inchi_as_an_argument():
    good, bad = rows([ETHANOL, "InChI=1S/nonsense.1"])
    assert (good.smiles, bad.error) == ("CCO", "the InChI is invalid")


def test_columns_are_chosen_or_asked_for(file):
    path = file("a.csv", "My dyes\nDye,smiles a,smiles b,solvent,Medium\nCCO,C,N,x,water\n")
    with pytest.raises(InputError, match="--smiles-column"):
        rows(path)
    (sample,) = rows(path, smiles_column="dye", solvent_column="medium")
    assert (sample.smiles, sample.solvent, sample.columns["input_solvent"]) == ("CCO", "water", "x")
    with pytest.raises(InputError, match="Did you mean 'Medium'"):
        rows(path, smiles_column="dye", solvent_column="medum")
    assert rows(file("a.csv", "solvent_smiles,smiles\nO,C\n"))[0].solvent == "O"


def test_a_quoted_empty_cell_is_a_row(file):
    assert [s.smiles for s in rows(file("a.csv", 'smiles\nC\n""\n\n  \nN\n'))] == ["C", "", "N"]
    assert len(rows(file("a.csv", 'name,smiles\na,C\n"",""\n""\n'))) == 1


def test_every_sheet_is_read_or_named(cli, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name, smiles in [("May", "CCO"), ("June", "CCN")]:
        sheet = book.create_sheet(name)
        sheet.append(["smiles"])
        sheet.append([smiles])
    book.save(path := tmp_path / "a.xlsx")
    assert [s.place.split(", ", 1)[1] for s in rows(path)] == [
        "sheet May, row 2",
        "sheet June, row 2",
    ]
    assert [s.smiles for s in rows(path, sheet="june")] == ["CCN"]
    assert "in the sheets Sheet" in cli("data", "info", path).output
    assert "Did you mean 'June'" in cli("data", "info", path, "--sheet", "Jun", status=1).output


def test_a_folder_has_text_tables_beside_notes(file):
    file("lib/README.txt", "Our dyes, as SMILES\n")
    assert [s.smiles for s in rows(file("lib/a.txt", "name\tsmiles\na\tCCO\n").parent)] == ["CCO"]


def test_a_few_states_are_masked_above_the_last(file):
    states = file("t.csv", "id,energy (eV),f\na,4,0.5\na,6,0.1\nb,5,1\nb,13.2,0.1\n")
    few, complete = (s.curve() for s in specml.read(file("a.smi", "CCO a\nC b\n"), targets=states))
    ev = few.grid.points_in("eV")
    assert np.isnan(few.values[ev > 6]).all() and np.isfinite(few.values[ev < 5.4]).all()
    assert np.isfinite(complete.values).all()


@pytest.fixture
def mixed(file):
    """Ethanol has four kinds, and methane has only emission."""
    targets = [
        file("a.csv", "id,source,200 nm,210 nm,220 nm\na,lab,1,2,3\n"),
        file("b.csv", "id,kind,210 nm,220 nm,230 nm\na,emission,4,5,6\nb,fluorescence,7,8,9\n"),
        file("c.csv", "id,wavenumber,intensity,Raman activity\na,1000,50,7\n"),
    ]
    return specml.read(file("a.smi", "CCO a\nC b\n"), targets=targets)


def test_targets_of_several_kinds_make_one_sample(mixed):
    assert [[each.kind for each in sample.spectra] for sample in mixed] == [
        ["absorption", "emission", "ir", "raman"],
        ["emission"],
    ]
    assert mixed[0].of_kind("raman").strengths.tolist() == [7]
    assert (mixed[1].spectrum.quantity, mixed[0].columns) == ("intensity", {"source": "lab"})


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_table_of_several_kinds_reads_back(mixed, tmp_path, name):
    specml.write(mixed, tmp_path / name)
    back = specml.read(tmp_path / name)
    assert [len(sample.spectra) for sample in back] == [4, 1]
    for old, new in zip(mixed, back, strict=True):
        for each in new.spectra:
            wanted = old.curve(each.kind)
            assert each.quantity == wanted.quantity
            np.testing.assert_allclose(each.on(wanted.grid).values, wanted.values, 1e-6)


def test_two_targets_of_one_kind_do_not_replace_each_other(file):
    text, molecules = "id,200 nm,210 nm\na,1,2\n", file("a.smi", "CCO a\n")
    with pytest.raises(InputError, match="kind column"):
        specml.read(molecules, targets=[file("a.csv", text), file("b.csv", text)])
    data = specml.read(molecules, targets=[file("a.csv", text), file("emission.csv", text)])
    assert [each.kind for each in data[0].spectra] == ["absorption", "emission"]


def test_a_kind_column_may_be_the_users_own():
    frame = pd.DataFrame({"smiles": ["C"], "kind": ["azo"], "200 nm": [1], "210 nm": [2]})
    assert specml.read(frame)[0].columns == {"kind": "azo"}
    assert specml.read(frame, kind="emission")[0].spectrum.kind == "emission"


@pytest.mark.parametrize(
    ("kind", "unit", "quantity"),
    [
        ("absorption", "nm", "epsilon"),
        ("emission", "nm", "intensity"),
        ("ir", "cm-1", "ir_intensity_density"),
        ("raman", "cm-1", "intensity"),
        ("raman", "cm-1", "raman_activity_density"),
    ],
)
def test_jcamp_carries_the_kind(file, kind, unit, quantity):
    spectrum = Spectrum(Grid([500, 600, 700], unit), np.array([1.0, 50, 2]), quantity, kind)
    back = specml.read(file("a.jdx", block("a", spectrum, {})))[0].spectrum
    assert (back.kind, back.quantity, back.values.tolist()) == (kind, quantity, [1, 50, 2])


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        ("predict lib -o lib/a.csv", "lib/a.csv"),
        ("predict . -o lib/a.csv", "lib/a.csv"),
        ("predict CCO -m b.csv -o b.csv", "b.csv"),
        ("data convert CCO --baseline b.csv -o b.csv --overwrite", "b.csv"),
        ("data convert CCO --targets lib -o lib/a.csv --overwrite", "lib/a.csv"),
        ("data query lib -o lib/a.csv --overwrite", "lib/a.csv"),
        ("train b.csv --recipe run/recipe.yaml -o run --overwrite", "run/recipe.yaml"),
        ("train b.csv --from run -o run --overwrite", "run/model.specml"),
        ("tune b.csv -m run/best.yaml -o run", "run/best.yaml"),
        ("benchmark run/ranks.csv -m krr -o run", "run/ranks.csv"),
    ],
)
def test_no_output_replaces_an_input(cli, file, words, kept):
    file("b.csv", "smiles\nCCO\n")
    path = file(kept, "smiles\nCCO\n")
    assert "would be lost" in cli(*words.split(), status=2).output
    assert path.read_text() == "smiles\nCCO\n"


def test_a_new_file_may_go_into_an_input_folder(cli, file):
    file("lib/a.csv", "smiles\nCCO\n")
    cli("data", "convert", "lib", "-o", "lib/all.csv")
