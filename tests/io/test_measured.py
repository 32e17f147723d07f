"""Instruments' files, and their join to a table of molecules."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import specml
from specml.errors import InputError
from specml.io.formats.jcamp import decode

NM = np.arange(220, 401, 2.0)


def band(x, centre=300, height=1.0):
    return height * np.exp(-(((x - centre) / 25) ** 2))


def export(x, y, header="Wavelength (nm),Abs", row="{:.1f},{:.6f}"):
    return "\n".join([header, *map(row.format, x, y)]) + "\n"


def squeezed(value, letters, negative):
    digits = str(abs(value))
    return (letters if value >= 0 else " " + negative)[int(digits[0])] + digits[1:]


@given(
    st.lists(st.integers(-3, 3) | st.integers(-9999, 9999), min_size=2, max_size=60),
    st.integers(1, 9),
)
def test_differences_and_duplicates_decode(steps, per_line):
    values, lines = np.cumsum(steps).tolist(), []
    for start in range(0, len(values), per_line):
        line = f"{start}" + squeezed(values[start], "@ABCDEFGHI", "abcdefghi")
        for step, run in groupby(np.diff(values[start : start + per_line + 1]).tolist()):
            count = len(list(run))
            line += squeezed(step, "%JKLMNOPQR", "jklmnopqr") + (" STUVWXYZs"[count] * (count > 1))
        lines.append(line)
    assert decode("\n".join(lines)).tolist() == values


def test_a_failed_check_value_is_an_error():
    with pytest.raises(InputError, match="check value"):
        decode("1A0J\n2B5J")


@pytest.mark.parametrize(
    ("name", "points", "ends"),
    [
        ("dupdec1", 3951, -np.log10([0.7858, 0.8225])),
        ("dupinc1", 440, [1.1663, 0.1626]),
        ("fixinc2", 3601, [0.3487, 0.1275]),
        ("jtpolys", 1844, -np.log10([0.981633])),
        ("jtpolysd", 1844, -np.log10([0.983376])),
        ("pacdec1", 3301, [0, 0]),
    ],
)
def test_real_jcamp(shared, name, points, ends):
    values = specml.read(shared / f"formats/jcamp/{name}.jdx")[0].spectrum.values
    assert len(values) == points
    np.testing.assert_allclose(values[[0, -1]][: len(ends)], ends, atol=1e-6)


def test_real_jcamp_blocks_and_another_reader(shared):
    import jcamp

    assert [len(s.spectrum.grid) for s in specml.read(shared / "formats/jcamp/blckpac1.jdx")] == [
        176
    ] * 5
    own = specml.read(path := shared / "formats/jcamp/dupinc1.jdx")[0].spectrum.values
    other = (getattr(jcamp, "readfile", None) or jcamp.jcamp_readfile)(str(path))["y"]
    np.testing.assert_allclose(own[other < 3], other[other < 3].clip(0))


def test_our_own_jcamp_reads_back(uv, tmp_path):
    prediction = uv.predict(["CC=O", "C=CC=C"])
    specml.write(prediction, tmp_path / "a.jdx")
    found = specml.read(tmp_path / "a.jdx")[1]
    assert (found.smiles, found.spectrum.quantity) == ("C=CC=C", "epsilon")
    np.testing.assert_allclose(found.spectrum.values, prediction.view("nm").values[1], 1e-5)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", export(NM, band(NM))),
        (
            "a.csv",
            export(
                NM[::-1], 100 * 10 ** -band(NM[::-1]), "My sample\nnm;%T", "{:.1f};{:.5f}"
            ).replace(".", ","),
        ),
        (
            "a.txt",
            export(
                NM,
                10 ** -band(NM),
                "XUNITS\tNANOMETERS\nYUNITS\tTRANSMITTANCE\nXYDATA",
                "{:.0f}\t{:.7f}",
            ),
        ),
        ("a.asc", export(NM, band(NM), "", "  {:.1f}   {:.6E}") + "\nScanned by\n1 2\n"),
        ("a.CSV", export(NM, band(NM), '"nm","A",', '"{:.1f}","{:.6f}",').replace("\n", "\r\n")),
    ],
)
def test_exports_give_the_same_absorbance(file, name, text):
    spectrum = specml.read(file(name, text))[0].spectrum
    assert (spectrum.grid, spectrum.quantity) == (specml.Grid(NM, "nm"), "absorbance")
    np.testing.assert_allclose(spectrum.values, band(NM), atol=1e-5)


def test_an_unlabelled_transmittance_is_not_guessed(file):
    path = file("a.txt", export(NM, 10 ** -band(NM), "x y", "{} {}"))
    with pytest.raises(InputError, match="absorbance or transmittance"):
        specml.read(path)
    values = specml.read(path, quantity="transmittance")[0].spectrum.values
    np.testing.assert_allclose(values, band(NM), atol=1e-9)


@pytest.fixture
def folder(file, tmp_path):
    fine = np.arange(250, 451, 1.0)
    file("spectra/Phenol.csv", export(NM, band(NM, 270) - 0.002))
    file("spectra/run7.csv", export(fine, band(fine, 330, 5).clip(max=4)))
    file("spectra/x.txt", export(NM, band(NM, 260), "Benzoic acid\nnm\tAbs", "{}\t{}"))
    file("spectra/orphan.csv", export(NM, band(NM)))
    return tmp_path / "spectra"


ROWS = [
    "benzoic acid,OC(=O)c1ccccc1,",
    "aniline,Nc1ccccc1,RUN7.csv",
    "phenol,Oc1ccccc1,",
    "lost,CCO,",
]


def test_files_join_by_column_stem_or_title(file, folder):
    data = specml.read(file("a.csv", "\n".join(["name,smiles,file", *ROWS])), targets=folder)
    grid = data[0].spectrum.grid
    assert grid == specml.Grid(np.arange(220, 451, 2), "nm")
    acid, aniline, phenol = (sample.spectrum.values for sample in data)
    assert [grid.points[np.nanargmax(y)] for y in (acid, phenol)] == [260, 270]
    assert np.nanmin(phenol) == 0
    saturated = band(grid.points, 330, 5) >= 3
    assert (np.isnan(aniline) == (saturated | (grid.points < 250))).all()
    assert [sample.id for sample in data.rejected] == ["lost", "orphan"]


def test_epsilon_needs_a_concentration_and_a_path(file, folder):
    def phenol(header, cells):
        rows = [f"name,smiles,file,{header}", *(f"{row},{cells}" for row in ROWS)]
        return specml.read(file("a.csv", "\n".join(rows)), folder)[2].spectrum

    known = phenol("Concentration (µM),Path length (mm)", "50,2")
    assert (known.quantity, np.nanmax(known.values)) == (
        "epsilon",
        pytest.approx(0.998 / 50e-6 / 0.2),
    )
    assert phenol("concentration", "0.001").quantity == "absorbance"


def test_a_small_measured_set_is_cross_validated_on_shapes(cli, file, tmp_path):
    for n in range(1, 11):
        file(f"spectra/m{n}.csv", export(NM, band(NM, 240 + 10 * n, 0.2 + n % 3)))
    file("a.csv", "\n".join(["name,smiles", *(f"m{n},{'C=C' * n}" for n in range(1, 11))]))
    assert (
        "By cross-validation"
        in cli("train", "a.csv", "--targets", "spectra", "--epochs", 3, "-o", "run").output
    )
    model = specml.load(tmp_path / "run")
    scores = model.card.scores["cross_validation"]  # uv-vis had learned some of them
    assert scores["molecules"] + scores["seen"]["molecules"] == 10
    assert model.predict("C=CC=C").spectrum.values.max() < 1.5


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("n/a", "'n/a' is not a number"), ("", "not a number"), ("999", "direction")],
)
def test_a_bad_position_is_named(file, cell, cause):
    with pytest.raises(InputError, match=f"row (42|43): .*{cause}"):
        specml.read(file("a.csv", export(NM, band(NM)).replace("300.0", cell)))


def test_columns_in_either_order_and_with_remarks(file):
    for text in (
        export(band(NM), NM, "Abs,nm", "{:.6f},{}"),
        export(NM, band(NM), "nm,Abs,note", "{},{:.6f},ok"),
    ):
        np.testing.assert_allclose(
            specml.read(file("a.csv", text))[0].spectrum.values, band(NM), atol=1e-6
        )
