from dataclasses import replace

import numpy as np
import pytest

import specml
from specml import Grid, InputError, Sample, Spectrum, Sticks

A = Spectrum(Grid([200, 210, 220], "nm"), np.array([1.0, 2, 3]), "epsilon")


def test_spectra_add_and_scale():
    np.testing.assert_allclose((sum([A, np.float32(2) * A, A / 2]) - A * 0.5).values, [3, 6, 9])


def test_a_sum_converts_and_is_masked_where_one_side_is_unknown():
    other = Spectrum(Grid([0.205, 0.225], "µm"), np.full(2, 3.8235e-20), "cross_section")  # ε = 10
    np.testing.assert_allclose((A + other).values, [np.nan, 12, 13], rtol=1e-4)


def test_unlike_spectra_do_not_add():
    far = replace(A, grid=Grid([300, 310, 320], "nm"))
    for other in (replace(A, quantity="absorbance"), replace(A, kind="emission"), far):
        with pytest.raises(InputError):
            A + other
    with pytest.raises(TypeError):
        A * A


def conformer(name, smiles, kcal, wavenumber):
    columns = {} if kcal is None else {"free_energy_hartree": str(-150 + kcal / 627.5095)}
    sticks = Sticks(np.array([wavenumber]), np.array([100.0]), kind="ir")
    return replace(Sample(name, smiles=smiles).with_geometry(1), columns=columns, spectra=(sticks,))


def test_conformers_are_weighted_by_free_energy():
    """At 298 K, 1.364 kcal/mol is a factor of ten. E and Z isomers are not conformers."""
    rows = [("gauche", "CCO", 1.364, 1000), ("E", "C/C=C/C", 0, 960), ("anti", "OCC", 0, 1100)]
    data = specml.read([conformer(*row) for row in [*rows, ("Z", r"C/C=C\C", 1, 680)]])
    averaged = data.boltzmann_average()
    assert [sample.id for sample in averaged] == ["anti", "E", "Z"]
    np.testing.assert_allclose(averaged[0].sticks.strengths, [100 / 11, 1000 / 11], rtol=1e-3)
    hot = data.boltzmann_average(2 * 298.15)[0].sticks.strengths
    assert hot[1] / hot[0] == pytest.approx(10**0.5, rel=1e-3)
    broad = specml.Dataset([replace(s, spectra=(s.curve(),)) for s in data]).boltzmann_average()
    np.testing.assert_allclose(broad[0].spectrum.values, averaged[0].curve().values, atol=1e-6)


def test_a_conformer_without_a_free_energy_is_named():
    data = specml.read([conformer("a", "CCO", 0, 1000), conformer("lost", "CCO", None, 1100)])
    with pytest.raises(InputError, match="lost: no free energy"):
        data.boltzmann_average()


def test_real_outputs_are_averaged_by_the_commands(cli, file, shared):
    text = (shared / "formats/gaussian/dvb_ir.out").read_text()
    file("jobs/a.out", text), file("jobs/b.out", text)
    assert "a 50.0%, b 50.0%" in cli("data", "convert", "jobs", "--boltzmann", "-o", "m.h5").output
    (mean,), one = specml.read("m.h5"), specml.read("jobs/a.out")[0]
    np.testing.assert_allclose(mean.curve().values, one.curve().values, atol=1e-4)
    plotted = cli("plot", "jobs/a.out", "jobs/b.out", "--boltzmann", "-o", "m.png")
    assert "Averaged 2 conformers" in plotted.output


def test_free_energies_can_come_from_a_table(cli, file, shared, tmp_path):
    text = (shared / "formats/gaussian/dvb_td.out").read_text()
    file("jobs/a.out", text), file("jobs/b.out", text)
    file("g.csv", f"id,free_energy_hartree\na,-1\nb,{-1 + 1.364 / 627.5095}\n")
    file("run.csv", "nm,Absorbance\n" + "".join(f"{x},{x / 400}\n" for x in range(200, 300)))
    command = ("plot", "jobs", "run.csv", "--boltzmann", "--overlay", "-o", "m.svg")
    assert "no free energy" in cli(*command, status=1).output
    assert "a 90.9%, b 9.1%" in cli(*command, "--targets", "g.csv").output
    assert all(word in (tmp_path / "m.svg").read_text() for word in ("2 conformers", "<!-- run"))
