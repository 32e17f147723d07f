import jcamp
import numpy as np
import openpyxl
import pandas as pd
import pytest

import specml

READERS = {
    "a.csv": pd.read_csv,
    "a.csv.gz": pd.read_csv,
    "a.tsv": lambda path: pd.read_csv(path, sep="\t"),
    "a.parquet": pd.read_parquet,
    "a.xlsx": pd.read_excel,
}


@pytest.mark.parametrize("name", READERS)
def test_batches_with_different_columns_make_one_table(trained, file, tmp_path, name):
    batches = [trained.predict("CCO"), trained.predict(file("in.csv", "smiles,lot\nC1,x\nCC,y\n"))]
    specml.write(iter(batches), tmp_path / name)
    table = READERS[name](tmp_path / name)
    assert list(table)[:6] == ["id", "smiles", "status", "message", "quantity", "lot"]
    assert table.lot.tolist()[1:] == ["x", "y"]
    expected = np.concatenate([batch.spectrum.values for batch in batches])
    np.testing.assert_allclose(table.iloc[:, -900:], expected, 1e-6)


def test_text_stays_text_in_spreadsheets(trained, file, tmp_path):
    prediction = trained.predict(file("in.csv", "name,smiles,=x\n=1+1,CCO,-2.5\n"))
    specml.write(prediction, tmp_path / "a.csv")
    row = pd.read_csv(tmp_path / "a.csv").iloc[0]
    assert (row["id"], row["'=x"]) == ("'=1+1", -2.5)
    specml.write(prediction, tmp_path / "a.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_another_library_reads_our_jcamp(trained, tmp_path):
    prediction = trained.predict(["CCO", "C1", "CC=O"])
    expected = prediction.view("nm")
    specml.write(prediction[:1], tmp_path / "one.jdx")
    specml.write(prediction, tmp_path / "all.jdx")
    blocks = jcamp.readfile(str(tmp_path / "all.jdx"))["children"]
    assert [block["$status"] == "error" for block in blocks] == [False, True, False]
    for block, row in [(jcamp.readfile(str(tmp_path / "one.jdx")), 0), (blocks[2], 2)]:
        np.testing.assert_allclose(block["x"], expected.grid.points)
        np.testing.assert_allclose(block["y"], expected.values[row], 1e-5)


def test_a_converted_table_reads_back(tiny, tmp_path):
    specml.write(tiny, tmp_path / "a.csv")
    back = specml.read(tmp_path / "a.csv")[3]
    assert back.spectrum.quantity == "oscillator_strength_density"
    np.testing.assert_allclose(back.spectrum.values, tiny[3].sticks.broaden().values, 1e-6)
    assert back.scalar("optical_gap") == pytest.approx(tiny[3].scalar("optical_gap"))


@pytest.mark.parametrize("name", ["out.xyz", "out.sdf"])
def test_written_structures_keep_their_isotopes(file, tmp_path, name):
    data = specml.read(file("a.xyz", "3\n\nO 0 0 0.119\nD 0 0.763 -0.477\nH 0 -0.763 -0.477\n"))
    specml.write(data, tmp_path / name)
    assert specml.read(tmp_path / name)[0].smiles.count("[2H]") == 1
