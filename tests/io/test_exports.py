"""What the headings and layouts of instruments' files mean."""

import struct

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import specml
from specml.errors import InputError
from specml.io.formats.jcamp import decode

NM = np.arange(220, 401, 2.0)
CM = np.arange(400, 4001, 4.0)
A, B = (np.exp(-(((NM - centre) / 20) ** 2)) for centre in (270, 330))


def columns(*values, gap=","):
    return "".join(gap.join(f"{v:.9g}" for v in row) + "\n" for row in zip(*values, strict=True))


def jcamp(data_type, x_unit, y_unit, x, y):
    labels = {"TITLE": "a", "DATA TYPE": data_type, "XUNITS": x_unit, "YUNITS": y_unit}
    head = "".join(f"##{label}={value}\n" for label, value in labels.items())
    return f"{head}##XYPOINTS=(XY..XY)\n{columns(x, y)}##END=\n"


@pytest.mark.parametrize("gap", [",", "\t", " "])
@pytest.mark.parametrize(
    ("heading", "stored", "quantity", "height"),
    [
        ("ε (M-1 cm-1)", 9000 * A, "epsilon", 9000),
        ("e / L mol⁻¹ cm⁻¹", 9000 * A, "epsilon", 9000),
        ("ε (mM-1 cm-1)", 9 * A, "epsilon", 9000),
        ("ε / 10⁴ M⁻¹ cm⁻¹", 0.9 * A, "epsilon", 9000),
        ("log ε", np.log10(9000 * A), "epsilon", 9000),
        ("Abs 10 uM", A, "absorbance", 1),
        ("Abs t=0", A, "absorbance", 1),
        ("t = 5 min", A, "absorbance", 1),
        ("10% TFA", A, "absorbance", 1),
        ("IR-780", A, "absorbance", 1),
        ("Absorbance (mAU)", 450 * A, "absorbance", 0.45),
        ("Absorbance (a.u.)", 8 * A, "absorbance", 8),
        ("Abs", 45 * A, "absorbance", 45),
        ("%T", 60 * 10**-A / 0.6, "absorbance", 1),
        ("T", 10**-A, "absorbance", 1),
        ("Fluorescence (counts)", 500 * A, "intensity", 500),
    ],
)
def test_each_heading_speaks_for_its_own_axis(file, gap, heading, stored, quantity, height):
    text = f"Wavelength (nm){gap}{heading}\n{columns(NM, stored, gap=gap)}"
    spectrum = specml.read(file("a.txt", text))[0].spectrum
    assert (spectrum.grid, spectrum.quantity) == (specml.Grid(NM, "nm"), quantity)
    assert spectrum.kind == ("emission" if quantity == "intensity" else "absorption")
    np.testing.assert_allclose(spectrum.values, height * A, atol=1e-6 * height)


def test_options_overrule_headings(file):
    path = file("a.csv", f"nm,%T\n{columns(NM, A)}")
    spectrum = specml.read(path, unit="cm-1", quantity="absorbance")[0].spectrum
    assert (spectrum.grid.unit, spectrum.kind) == ("cm-1", "ir")
    np.testing.assert_allclose(spectrum.values, A)
    assert specml.read(path, kind="emission")[0].spectrum.quantity == "intensity"


DIPS = 1 - 0.7 * sum(np.exp(-(((CM - centre) / 15) ** 2)) for centre in (750, 1700, 2950))


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (columns(CM, 0.5 * DIPS), "--quantity"),
        (columns(CM, DIPS * (0.1 + 0.8 * (CM / 4000) ** 3)), "--quantity"),
        (columns(NM, np.r_[130, -20, 112, 95 * 10 ** -A[3:]]), "--quantity"),
        (columns(NM, 10 ** -(3 * np.linspace(1, 0, len(NM)))), "--quantity"),
        (f"nm,%T\n{columns(NM, 10**-A)}", "--quantity"),
        (f"nm,Intensity\n{columns(NM, A)}", "--kind"),
        (f"Excitation (nm),Fluorescence intensity\n{columns(NM, A)}", "--kind"),
        (columns(NM / 100, A), "--unit"),
    ],
    ids=range(8),
)
def test_doubt_is_a_question(file, text, option):
    with pytest.raises(InputError, match=option):
        specml.read(file("a.txt", text))


def test_what_was_done_is_said(cli, file):
    file("a.txt", columns(NM, 4 * A - 0.01))
    said = cli("data", "info", "a.txt").output
    assert f"Masked saturated absorbance: a.txt ({(4 * A - 0.01 >= 3).sum()} points)" in said
    assert all(words in said for words in ("Clipped", "to be in nm", "to be absorbance"))


def test_settings_above_the_numbers_name_the_axes(file):
    for above in ("PE UV\n-1\n#GR\nnm\n%T\n1.0\n#DATA\n", "X Mode: Nanometers\nY Mode: %T\nGo\n"):
        found = specml.read(file("a.asc", above + columns(NM, 100 * 10**-A, gap="\t")))
        np.testing.assert_allclose(found[0].spectrum.values, A, atol=1e-6)


def named(name, y):
    return "".join(f"{name},{line}\n" for line in columns(NM, y).split())


PEAKS = f"Peaks\nnm,Abs\n{columns(NM[:6], A[:6])}"
LAYOUTS = {
    "one axis": f"Wavelength (nm),phenol,aniline\n{columns(NM, A, B)}",
    "no heading for the axis": f",phenol,aniline\n{columns(NM, A, B)}",
    "pairs": f"phenol,,aniline,,\nnm,Abs,nm,%T,\n{columns(NM, A, NM[::-1], 100 * 10 ** -B[::-1])}",
    "units below": f"Wavelength,phenol,aniline\nnm,,\n{columns(NM, A, B)}",
    "an index and errors": f",nm,phenol,SD,aniline\n{columns(range(len(NM)), NM, A, A / 9, B)}",
    "stacked": f"phenol\nnm,Abs\n{columns(NM, A)}\naniline\nnm,Abs\n{columns(NM, B)}{PEAKS}",
    "one heading": f"phenol\nnm,mAU\n{columns(NM, 1e3 * A)}aniline\n{columns(NM, 1e3 * B)}",
    "labelled": "".join(
        f"Sample: {name}\nDate: {day} May\nnm,Abs\n{columns(NM, y)}"
        for name, day, y in [("phenol", 1, A), ("aniline", 2, B)]
    ),
    "long": f"name,wavelength (nm),absorbance\n{named('phenol', A)}{named('aniline', B)}",
}


@pytest.mark.parametrize("saved", ["csv", "semicolons", "utf-16", "xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_spectrum_of_a_file_joins_its_molecule(file, tmp_path, layout, saved):
    text = LAYOUTS[layout]
    if saved == "xlsx":
        book = openpyxl.Workbook()
        for line in text.splitlines():
            book.active.append([float(c) if c[:1].isdigit() else c for c in line.split(",")])
        book.save(path := tmp_path / "a.xlsx")
    elif saved == "utf-16":
        path = file("a.txt", text.replace(",", "\t").encode("utf-16"))
    else:
        path = file("a.csv", text if saved == "csv" else text.replace(",", ";").replace(".", ","))
    assert [sample.id for sample in specml.read(path)] == ["phenol", "aniline"]
    data = specml.read(file("m.smi", "Nc1ccccc1 aniline\nOc1ccccc1 phenol\n"), targets=path)
    np.testing.assert_allclose([sample.spectrum.values for sample in data], [B, A], atol=1e-6)


def test_a_letter_among_names_is_a_name(file):
    data = specml.read(file("a.csv", f"nm,A,G,T\n{columns(NM, A, A, B)}"))
    assert data[2].id == "T"
    np.testing.assert_allclose(data[2].spectrum.values, B)


def test_a_mistyped_first_position_is_named(file):
    with pytest.raises(InputError, match="row 2: '22o' is not a number"):
        specml.read(file("a.csv", f"nm,Abs\n22o,0.1\n{columns(NM, A)}"))


def test_a_repeated_heading_does_not_end_a_spectrum(file):
    text = f"nm,Abs\n{columns(NM[:40], A[:40])}nm,Abs\n{columns(NM[40:], A[40:])}"
    (sample,) = specml.read(file("a.csv", text))
    np.testing.assert_allclose(sample.spectrum.values, A)


def test_sheets_of_spectra_take_their_names(tmp_path):
    book = openpyxl.Workbook()
    for row in [("name", "smiles"), ("phenol", "Oc1ccccc1"), ("aniline", "Nc1ccccc1")]:
        book.active.append(row)
    for name, y in [("aniline", B), ("phenol", A)]:
        sheet = book.create_sheet(name)
        for row in [("nm", "Abs"), *zip(NM, y, strict=True)]:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    found = [sample.spectrum.values for sample in specml.read(tmp_path / "a.xlsx")]
    np.testing.assert_allclose(found, [A, B], atol=1e-9)


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=9),
    st.sampled_from(["{:.9e}", "{:+.9E}", "{!r}"]),
    st.sampled_from(["", "0", "00"]),
)
def test_jcamp_takes_any_exponent(values, form, zeros):
    line = (
        " ".join(map(form.format, values)).replace("e+0", f"e{zeros}").replace("-0", f"-0{zeros}")
    )
    np.testing.assert_allclose(decode(f"4e2 {line}"), values, 1e-8)


def test_jcamp_letters_that_look_like_exponents():
    assert decode("400E5e12\n402E0").tolist() == [55, -512, 50]


def test_jcamp_data_types(file):
    raman = file("a.jdx", jcamp("RAMAN SPECTRUM", "1/CM", "ARBITRARY UNITS", CM, 50 * (1 - DIPS)))
    found = specml.read(raman)[0].spectrum
    assert (found.kind, found.quantity, round(found.values.max())) == ("raman", "intensity", 35)
    with pytest.raises(InputError, match="NMR SPECTRUM"):
        specml.read(file("a.jdx", jcamp("NMR SPECTRUM", "HZ", "ARBITRARY UNITS", NM, A)))


def test_nists_coefficient_becomes_epsilon(file):
    unit = "(micromol/mol)-1m-1 (base 10)"
    path = file("a.jdx", jcamp("INFRARED SPECTRUM", "cm-1", unit, CM, 1e-3 * (1 - DIPS)))
    molar = 1e-6 / 24.289  # a mole of gas fills 24.289 L at 296 K
    found = specml.read(path)[0].spectrum
    assert found.quantity == "epsilon"
    np.testing.assert_allclose(found.values, 1e-3 * (1 - DIPS) / (molar * 100), 1e-4, 1e-6)


def test_files_of_several_kinds_join_one_molecule(file, tmp_path):
    file("spectra/phenol.csv", f"nm,Abs\n{columns(NM, A)}")
    file("spectra/phenol_emission.csv", f"nm,Intensity\n{columns(NM + 50, B)}")
    file("spectra/phenol raman.txt", f"Raman shift (cm-1),Counts\n{columns(CM, 1 - DIPS)}")
    table = file("a.csv", "name,smiles,concentration,path length\nphenol,Oc1ccccc1,0.001,1\n")
    (sample,) = specml.read(table, targets=tmp_path / "spectra")
    assert {s.kind: (s.quantity, s.grid.points[0]) for s in sample.spectra} == {
        "absorption": ("epsilon", 220),
        "emission": ("intensity", 270),
        "raman": ("intensity", 400),
    }


def test_an_spc_file(file):
    pytest.importorskip("spcfile")
    # Version 0x4B, floats, and the codes for nm and transmittance.
    head = struct.pack("<BBBbIddIBB", 0, 0x4B, 7, -128, len(NM), 400, 220, 1, 3, 128)
    body = b"\0\x80".ljust(32, b"\0") + (10 ** -A[::-1]).astype("<f4").tobytes()
    spectrum = specml.read(file("a.SPC", head.ljust(512, b"\0") + body))[0].spectrum
    assert spectrum.grid == specml.Grid(NM, "nm")
    np.testing.assert_allclose(spectrum.values, A, atol=1e-6)


def test_an_opus_file(file):
    pytest.importorskip("brukeropus")

    def parameter(name, code, value):
        return name + b"\0" + struct.pack("<hh", code, len(value) // 2) + value

    y = (1 - DIPS[::-1]).astype("<f4")
    numbers = {b"FXV": 4000, b"LXV": 400, b"CSF": 1, b"MXY": y.max(), b"MNY": y.min()}
    status = b"".join(parameter(name, 1, struct.pack("<d", v)) for name, v in numbers.items())
    status += parameter(b"NPT", 0, struct.pack("<i", len(y)))
    status += parameter(b"DPF", 0, struct.pack("<i", 1))
    status += parameter(b"DXU", 3, b"WN\0\0") + parameter(b"END", 0, b"")
    blocks = [(0x3400, 12, 24), (0x100F, len(y), 72), (0x101F, len(status) // 4, 72 + y.nbytes)]
    directory = b"".join(struct.pack("<3i", *block) for block in blocks).ljust(48, b"\0")
    head = b"\n\n\xfe\xfe" + struct.pack("<d3i", 920622, 24, 4, 3)
    spectrum = specml.read(file("a.12", head + directory + y.tobytes() + status))[0].spectrum
    assert (spectrum.grid, spectrum.kind) == (specml.Grid(CM, "cm-1"), "ir")
    np.testing.assert_allclose(spectrum.values, 1 - DIPS, atol=1e-6)


def test_an_omnic_file(file):
    pytest.importorskip("spectrochempy_omnic")
    data = bytearray(b"Spectral Data File".ljust(1000, b"\0"))
    struct.pack_into("<BxII6xBxII", data, 304, 2, 400, 140, 3, 1000, 4 * len(CM))
    # The codes for cm⁻¹ and percent transmittance.
    struct.pack_into("<3I2f", data, 404, len(CM), 1, 16, 4000, 400)
    path = file("a.spa", bytes(data) + (100 * DIPS[::-1]).astype("<f4").tobytes())
    spectrum = specml.read(path)[0].spectrum
    assert spectrum.grid == specml.Grid(CM, "cm-1")
    np.testing.assert_allclose(spectrum.values, -np.log10(DIPS), atol=1e-6)


@pytest.mark.parametrize("name", ["a.0", "a.spc", "a.spa"])
def test_a_damaged_binary_file_is_named(file, name):
    with pytest.raises(InputError, match=rf"{name}|specml\[instruments]"):
        specml.read(file(name, b"not a spectrum" * 99))
