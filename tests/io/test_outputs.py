"""Gaussian, ORCA and PAHdb."""

import numpy as np
import pandas as pd
import pytest

import specml
from specml.errors import InputError
from specml.io.formats import outputs
from specml.io.options import ReadOptions
from specml.spectra.units import EV_PER_HARTREE

RULE = " " + "-" * 69


def read(path, **options):
    return next(outputs.read(path, ReadOptions(**options)))


def gaussian(
    states=((5.0, 0.1), (7.0, 0.3)), length=1.2, method="B3LYP", modes=(), end=True, **step
):
    """One job on carbon monoxide, in Gaussian's layout. `step` may give its route and more text."""
    route = step.get("route", f"{method}/sto-3g td")
    lines = [" Entering Gaussian System", RULE, f" #p {route}", RULE]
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
        lines += [f" Raman Activ --  {activity:.4f}" for activity in modes[2:]]
    return "\n".join([*lines, step.get("more", ""), " Normal termination of Gaussian 16\n" * end])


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


def test_each_spectrum_keeps_its_level_and_the_energies_are_columns(file, tmp_path):
    free = " Sum of electronic and thermal Free Energies=   -0.985000"
    text = gaussian((), method="HF", modes=(2100.0, 70.0, 9.5), more=free) + gaussian()
    specml.read(file("a.log", text)).save(tmp_path / "a.h5")
    (sample,) = specml.read(tmp_path / "a.h5")
    assert [(each.kind, each.source, each.strengths[0]) for each in sample.spectra] == [
        ("absorption", "", 0.1),
        ("ir", "HF/STO-3G in vacuum", 70),
        ("raman", "HF/STO-3G in vacuum", 9.5),
    ]
    assert sample.scalar("total_energy_hartree") == -1
    assert sample.scalar("free_energy_hartree") == -0.985
    assert read(file("a.log", text), kind="raman").sticks.strengths == [9.5]
    assert "no emission spectrum" in read(file("a.log", text), kind="emission").error


def test_isotopes_follow_the_masses_of_the_frequency_step(file):
    masses = " Atom 1 has atomic number  6 and mass  13.00335\n"
    masses += " Atom 2 has atomic number  8 and mass  15.99491"
    text = gaussian((), modes=(2100.0, 70.0), more=masses) + gaussian()
    assert read(file("a.log", text)).isotopes.tolist() == [13, 0]


def test_modes_of_another_geometry_are_left_out(file):
    sample = read(file("a.log", gaussian((), 1.1, modes=(2100.0, 70.0)) + gaussian()))
    assert len(sample.spectra) == 1 and "another geometry" in sample.notes[0]


def test_an_optimised_excited_state_emits(file):
    done = " -- Stationary point found."
    relaxed = gaussian([(3.0, 0.2), (4.0, 0.4)], 1.3, route="b3lyp td(root=2) opt", more=done)
    frequencies = gaussian([(3.0, 0.2), (4.0, 0.4)], 1.3, modes=(9.0, 1), route="td(root=2) freq")
    for text in (relaxed, relaxed + frequencies):
        (sticks,) = read(file("a.log", text)).spectra
        assert (sticks.kind, sticks.strengths, sticks.complete_to) == ("emission", [0.4], None)
    both = read(file("a.log", gaussian() + relaxed))
    assert [each.kind for each in both.spectra] == ["absorption", "emission"]
    assert both.positions[1, 2] == 1.2
    ground = gaussian((), route="b3lyp opt", more=done)
    assert read(file("a.log", ground + gaussian())).sticks.kind == "absorption"


@pytest.mark.parametrize(
    "ending", [" Link1:  Proceeding to step 2.", " Error termination via Lnk1e"]
)
def test_a_later_step_crashed_at_once(file, ending):
    assert "a later step of the job crashed" in read(file("a.log", gaussian() + ending)).error


@pytest.mark.parametrize(
    ("route", "more", "level", "energy"),
    [
        (
            "GenChk RMP2(FC)/sto-3g",
            " E2 = -0.1D+00 EUMP2 = -0.11D+01",
            "MP2/STO-3G in vacuum",
            -1.1,
        ),
        ("uccsd sto-3g", " amplitudes converged. E(Corr)= -1.2", "CCSD/STO-3G in vacuum", -1.2),
        ("ccsd(t)/sto-3g", " CCSD(T)= -0.13D+01", "CCSD(T)/STO-3G in vacuum", -1.3),
        ("hf density=mp2", "", "HF/STO-3G in vacuum", -1),
        ("hf scrf", " Solvent : Generic,\n  Eps = 2.400", "HF/STO-3G in a solvent of ε = 2.4", -1),
        ("hf scrf", " Solvent : Water, Eps= 9.000", "HF/STO-3G in a solvent of ε = 9", -1),
        ("hf scrf", " Solvent : Water, Eps= 78.355300", "HF/STO-3G in water", -1),
    ],
)
def test_gaussian_levels(file, route, more, level, energy):
    sample = read(file("a.log", gaussian((), 1.2, "HF", (2e3, 1), route=route, more=more)))
    assert (sample.level, sample.scalar("total_energy_hartree")) == (level, energy)


def orca(route, more="", strengths=(0.1,)):
    """Carbon monoxide in ORCA 6's layout, with a table of states for each strength."""
    lines = ["* O   R   C   A *", "Your calculation utilizes the basis: STO-3G"]
    lines += [f"|  1> {line}" for line in route.split("\n")]
    lines += ["CARTESIAN COORDINATES (ANGSTROEM)", RULE, "  C  0.0 0.0 0.0", "  O  0.0 0.0 1.2", ""]
    for f in strengths:
        lines += ["   ABSORPTION SPECTRUM VIA TRANSITION ELECTRIC DIPOLE MOMENTS", RULE, "a", RULE]
        lines += [f"  0-1A  ->  1-1A  5.0  40327.7  248.0  {f}  0.8  0.9  0.0  0.0", "*A remark."]
    return "\n".join([*lines, more, "ORCA TERMINATED NORMALLY"])


TDA = "Tamm-Dancoff approximation  ... operative"


@pytest.mark.parametrize(
    ("route", "more", "level"),
    [
        ("! ADC2 def2-SVP/C", "", "ADC(2)/STO-3G in vacuum"),
        ("! STEOM-DLPNO-CCSD CPCM(Water)", "", "STEOM-DLPNO-CCSD/STO-3G in water"),
        ("! LibXC(MN15)", TDA, "TDA-MN15/STO-3G in vacuum"),
        ("%method\n functional hyb_gga_xc_x", TDA, "TDA-HYB_GGA_XC_X/STO-3G in vacuum"),
        (
            "! PBE0 CPCM",
            f"{TDA}\n  Epsilon  ...  2.4000",
            "TDA-PBE0/STO-3G in a solvent of ε = 2.4",
        ),
        ("! STO-3G", f"Hamiltonian:\n Hartree-Fock(GTOs)\n{TDA}", "CIS/STO-3G in vacuum"),
        ("! NOVEL", TDA, "unknown"),
    ],
)
def test_orca_levels(file, route, more, level):
    assert read(file("a.out", orca(route, more))).level == level


def test_orca_left_right_table_emission_and_ground_energy(file):
    assert read(file("a.out", orca("! EOM-CCSD", "", (0.1, 0.3, 0.2)))).sticks.strengths == [0.2]
    more = "DE(CIS) = 0.25 Eh (Root  1)\nFINAL SINGLE POINT ENERGY  -1.0\n"
    sample = read(file("a.out", orca("! PBE Opt", more + "THE OPTIMIZATION HAS CONVERGED")))
    assert (sample.sticks.kind, sample.scalar("total_energy_hartree")) == ("emission", -1.25)


def test_real_faults(shared):
    found = {path.name.split(".")[0]: read(path) for path in (shared / "faults/outputs").iterdir()}
    adc = found["orca6_adc2"]
    assert adc.level.startswith("ADC(2)/") and adc.sticks.strengths[0] == 0.001260182
    assert adc.sticks.positions[0] * EV_PER_HARTREE == pytest.approx(5.554128, 1e-5)
    assert found["orca_cpcm_epsilon"].solvent == "ε = 2.4"
    assert found["excited_opt"].sticks.kind == "emission"
    assert "no vibrations" in found["orca_no_modes"].error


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
    assert sample.scalar("total_energy_hartree") * EV_PER_HARTREE == pytest.approx(
        other.scfenergies[-1], 1e-6
    )
    if sample.sticks.kind == "ir":
        assert sample.scalar("free_energy_hartree") == other.freeenergy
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
