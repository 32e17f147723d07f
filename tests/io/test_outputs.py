"""Gaussian, ORCA and PAHdb."""

import numpy as np
import pandas as pd
import pytest

import specml
from specml.errors import InputError
from specml.spectra.units import EV_PER_HARTREE

RULE = " " + "-" * 69


def gaussian(states=((5.0, 0.1), (7.0, 0.3)), length=1.2, method="B3LYP", modes=(), end=True):
    """One job on carbon monoxide, in Gaussian's layout."""
    lines = [" Entering Gaussian System", RULE, f" #p {method}/sto-3g td", RULE]
    lines += [
        " Charge =  0 Multiplicity = 1",
        "    Standard orientation:    ",
        RULE,
        " a",
        " b",
        RULE,
    ]
    lines += [" 1 6 0 0.000000 0.000000 0.000000", f" 2 8 0 0.000000 0.000000 {length:f}", RULE]
    lines += [" Standard basis: STO-3G (5D, 7F)", f" SCF Done:  E(R{method}) =  -1.0"]
    for n, (energy, strength) in enumerate(states, 1):
        lines.append(
            f" Excited State   {n}:  Singlet-A  {energy:.4f} eV  1.00 nm  f={strength:.4f}"
        )
    if modes:
        lines += [" Harmonic frequencies (cm**-1)", f" Frequencies --  {modes[0]:.4f}"]
        lines += [f" IR Inten    --  {modes[1]:.4f}"]
    return "\n".join([*lines, " Normal termination of Gaussian 16\n" * end])


def test_a_folder_of_jobs_with_a_table_of_the_rejected(cli, file, tmp_path):
    file("jobs/good.log", gaussian())
    file("jobs/linked.log", gaussian([(4.0, 0.5)], 1.3) + gaussian([(6.0, 0.2)], 1.1))
    file("jobs/crashed.log", gaussian() + gaussian(end=False) + "x\n" * 2000)
    file("jobs/negative.log", gaussian([(-0.3, -0.001), (5.0, 0.1)]))
    file("jobs/saddle.log", gaussian((), modes=(-120.0, 5.0)) + gaussian())
    cli("data", "convert", "jobs", "-o", "jobs.h5")
    good, linked = specml.read(tmp_path / "jobs.h5")
    assert (good.id, good.level) == ("good", "TD-B3LYP/STO-3G in vacuum")
    assert linked.positions[1, 2] == 1.1
    assert linked.sticks.positions * EV_PER_HARTREE == pytest.approx([6.0])
    reasons = pd.read_csv(tmp_path / "jobs.h5.rejected.csv", index_col="id")["reason"]
    assert [word in reasons[name] for name, word in WHY.items()] == [True] * 3


WHY = {"crashed": "terminate", "negative": "negative root", "saddle": "120.0i"}


def test_what_was_not_computed_is_masked(file, tmp_path):
    specml.read(file("a.log", gaussian())).save(tmp_path / "a.h5")
    sticks = specml.read(tmp_path / "a.h5")[0].sticks
    spectrum = sticks.broaden()
    limit = 7.0 - sticks.default_line.fwhm
    assert (np.isnan(spectrum.values) == (spectrum.grid.points_in("eV") > limit)).all()
    binned = sticks.bin(specml.Grid.of_bins(0, 10, 5, "eV")).values
    np.testing.assert_allclose(binned, [0, 0, 0.1, np.nan, np.nan])


def test_mixed_levels_are_refused_unless_allowed(file):
    files = file("a.log", gaussian()), file("b.log", gaussian(method="PBE1PBE"))
    with pytest.raises(InputError, match=r"(?s)mixed.*TD-PBE1PBE"):
        specml.read(*files)
    assert len(specml.read(*files, allow_mixed_levels=True)) == 2


def test_a_file_with_both_kinds_gives_the_one_asked_for(file):
    path = file("a.log", gaussian((), modes=(2100.0, 70.0)) + gaussian())
    assert specml.read(path)[0].sticks.kind == "absorption"
    assert specml.read(path, quantity="ir_intensity_density")[0].sticks.strengths == [70]


def test_pahdb_scaling_is_undone(file):
    atoms = "".join(
        f"<atom><x>0</x><y>0</y><z>{z}</z><type>{n}</type></atom>" for n, z in [(6, 0), (8, 1.1)]
    )
    mode = '<mode><frequency scale="0.95">1900</frequency><intensity>3</intensity></mode>'
    species = f"<charge>1</charge><geometry>{atoms}</geometry><transitions>{mode}</transitions>"
    text = f'<pahdatabase xmlns="x" database="theoretical"><specie uid="7">{species}</specie>'
    (sample,) = specml.read(file("a.xml", text + "</pahdatabase>"))
    assert (sample.id, sample.charge, sample.sticks.positions[0]) == ("7", 1, pytest.approx(2000))


@pytest.mark.parametrize(
    "name",
    ["gaussian/dvb_td.out", "gaussian/dvb_ir.out", "gaussian/water_cis.log", "orca/dvb_td_5.0.out"],
)
def test_real_outputs_agree_with_cclib(shared, name):
    from cclib.io import ccread

    sample, other = (
        specml.read(shared / "formats" / name)[0],
        ccread(str(shared / "formats" / name)),
    )
    np.testing.assert_allclose(sample.positions, other.atomcoords[-1], atol=1e-5)
    if sample.sticks.kind == "ir":
        expected = other.vibfreqs, other.vibirs
    else:
        singlets = np.char.startswith(other.etsyms, "Singlet")
        expected = other.etenergies[singlets] / 219474.63, other.etoscs[singlets]
    np.testing.assert_allclose(sample.sticks.positions, expected[0], 1e-5)
    np.testing.assert_allclose(sample.sticks.strengths, expected[1], atol=1e-4)


def test_real_orca_6_and_pahdb(shared):
    states = specml.read(shared / "formats/orca/dvb_td_6.0.out")[0].sticks
    assert states.positions[0] * EV_PER_HARTREE == pytest.approx(5.352154, 1e-5)
    assert states.strengths[0] == 0.005038390
    modes = specml.read(shared / "formats/orca/dvb_ir_6.0.out")[0].sticks.positions
    assert (len(modes), modes[0], modes[-1]) == (54, 43.87, 3546.41)
    theory = specml.read(shared / "formats/pahdb/pahdb-theoretical_cutdown.xml")
    assert (len(theory), theory[0].id, len(theory[0].sticks.positions)) == (5, "18", 102)
    assert theory[0].sticks.positions[0] == pytest.approx(87.5367 / 0.9563)
    measured = specml.read(shared / "formats/pahdb/pahdb-experimental_cutdown.xml")[0]
    assert (len(measured.sticks.positions), measured.sticks.positions[0]) == (31, 494)


def test_chemprop_blanks_are_masks(shared):
    data = specml.read(shared / "formats/chemprop/exclusions.csv", unit="cm-1")
    assert sum(np.isnan(sample.spectrum.values).sum() for sample in data) == 200
