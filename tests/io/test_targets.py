import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import specml
from specml import InputError

CLEAN = "name,smiles,gap,200 nm,210 nm,220 nm\na,CCO,1.5,0.25,,1\nb,CC=O,2,1,0.5,0.125\n"
SAVED_AS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
    "a title": f"My spectra, 2020; final\n\n{CLEAN}",
    "empty rows": CLEAN.replace("\n", "\n,,,,,\n\n"),
    "capitals": CLEAN.replace("name,smiles,gap", "NAME,Smiles,Gap").replace("nm", "NM"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "spaces": CLEAN.replace(",", " , "),
    "a trailing separator": CLEAN.replace("\n", ",\n"),
    "words for blanks": CLEAN.replace(",,", ",N/A,"),
}
STRUCTURES = "CCO a\nCC=O b\n"


@pytest.mark.parametrize("text", [CLEAN, *SAVED_AS.values()], ids=["clean", *SAVED_AS])
def test_tables_as_people_save_them(file, text):
    data = specml.read(file("a.csv", text))
    assert [(s.id, s.smiles, s.scalar("gap")) for s in data] == [
        ("a", "CCO", 1.5),
        ("b", "CC=O", 2),
    ]
    assert data[0].spectrum.grid.labels == ["200 nm", "210 nm", "220 nm"]
    np.testing.assert_array_equal(
        [s.spectrum.values for s in data], [[0.25, np.nan, 1], [1, 0.5, 0.125]]
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5), st.sampled_from(";\t"))
def test_any_number_survives_decimal_commas(file, values, separator):
    rows = "".join(f"C{separator}{value!r}\n".replace(".", ",") for value in [0.5, *values])
    data = specml.read(file("a.csv", f"smiles{separator}x\n{rows}"))
    assert [sample.scalar("x") for sample in data[1:]] == values


def test_an_ambiguous_comma_is_not_guessed(file):
    with pytest.raises(InputError, match="decimals or thousands"):
        specml.read(file("a.csv", 'smiles,x\nC,"1,250"\n'))[0].scalar("x")
    with pytest.raises(InputError, match=r"row 3: x is 1\.250"):
        specml.read(file("a.csv", "smiles;x\nC;0,5\nC;1.250\n"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,inf,1", "210 nm is infinite"),
        ("0,0,0", "all zero"),
        (",,", "blank"),
        ("1,high,1", "210 nm is 'high'"),
        ("1,-5,1", "baseline noise"),
        ("1,1,1,1", "more cells"),
    ],
)
def test_a_bad_row_is_named_or_skipped(file, row, cause):
    path = file("a.csv", f"{CLEAN}\nc,C,1,{row}\n")
    with pytest.raises(InputError, match=rf"a\.csv, row 5 \(c\): .*{cause}"):
        specml.read(path)
    assert len(specml.read(path, skip_bad=True)) == 2


def test_bare_numbers_need_a_unit_and_come_sorted(file):
    path = file("a.csv", "smiles,404,402,400\nC,1,2,3\n")
    with pytest.raises(InputError, match="--unit"):
        specml.read(path)
    assert specml.read(path, unit="cm-1")[0].spectrum.values.tolist() == [3, 2, 1]


def test_joining_by_id_ignores_the_order(file):
    data = specml.read(file("a.smi", STRUCTURES), targets=file("t.csv", "ID,gap\nb,2\nz,9\na,1\n"))
    assert [sample.scalar("gap") for sample in data] == [1, 2]


def test_joining_by_order(file):
    data = specml.read(["CCO", "C"], targets=file("t.csv", "gap\n1\n2\n"))
    assert [sample.scalar("gap") for sample in data] == [1, 2]


@pytest.mark.parametrize(
    ("structures", "targets", "cause"),
    [
        (STRUCTURES, "id,gap\nx,1\ny,2\n", "no ids match"),
        (STRUCTURES, "id,gap\na,1\n", r"row 2 \(b\): its id matches no row"),
        (STRUCTURES, "id,gap\na,1\na,2\nb,3\n", "'a' is used more than once"),
        (STRUCTURES, "gap\n1\n2\n", "has none"),
        ("CCO\nC\n", "gap\n1\n", "1 rows for 2 structures"),
        ("CCO\nC\n", "smiles,gap\nC,1\nCCO,2\n", "another molecule"),
        (STRUCTURES, "id,energy,f\na,5,1\nb,6,1\n", "has no unit"),
        (STRUCTURES, "id,energy (eV),f\na,5,1\nb,6,1\nb,-1,1\n", r"row 4 \(b\).*not positive"),
    ],
)
def test_joins_that_would_be_wrong(file, structures, targets, cause):
    with pytest.raises(InputError, match=cause):
        specml.read(file("a.smi", structures), targets=file("t.csv", targets))


def test_stick_tables(file):
    structures = file("a.smi", STRUCTURES)
    dipoles = file("t.csv", "id,energy,x,y,z\na,0.3,1,0,0\nb,0.2,0,0,1\na,0.15,0,2,0\n")
    np.testing.assert_allclose(
        specml.read(structures, targets=dipoles)[0].sticks.strengths, [0.2, 0.4], 1e-6
    )
    wavelengths = file("t.csv", "id;Wavelength [nm];f\na;227,8168;0,5\nb;200;1\n")
    assert specml.read(structures, targets=wavelengths)[0].sticks.positions == pytest.approx([0.2])
    modes = file("t.csv", "id,wavenumber,intensity\na,1700,90\nb,3000,5\n")
    assert specml.read(structures, targets=modes)[0].sticks.kind == "ir"
