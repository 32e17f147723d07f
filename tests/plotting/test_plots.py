from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import specml
from specml import Dataset, Grid, InputError, Sample, Spectrum, Sticks

NM = np.arange(200.0, 401)
BAND = Spectrum(Grid(NM, "nm"), np.exp(-(((NM - 260) / 20) ** 2)), "absorbance")
EXPORT = "Wavelength (nm),Absorbance\n" + "".join(
    f"{x:g},{y:.4f}\n" for x, y in zip(NM, BAND.values, strict=True)
)


def state(nm, strength=0.5):
    return Sticks(np.array([45.56335 / nm]), np.array([strength]))


def drawn(*spectra, **options):
    return Dataset([Sample(f"${n}^$", spectra=(s,)) for n, s in enumerate(spectra)]).plot(**options)


def peak(line):
    return line.get_xydata()[np.nanargmax(line.get_ydata())]


def test_computed_spectra_keep_their_scale_and_a_near_infrared_band():
    (axes,) = drawn(state(300), state(1000, 1), overlay=True).axes
    (x1, y1), (x2, y2) = map(peak, axes.lines)
    assert (x1, x2, y2 / y1) == pytest.approx((300, 1000, 2), rel=0.01)
    assert "ε" in axes.get_ylabel() and axes.get_xlim()[1] > 1100


def test_an_overlay_of_unlike_scales_says_that_it_scaled_them(tmp_path):
    vibration = Sticks(np.array([1700.0]), np.array([100.0]), kind="ir")
    options = {"overlay": True, "frequency_scale": 0.96, "path": tmp_path / "a.png"}
    electronic, infrared = drawn(BAND * 0.3, state(300), vibration, **options).axes
    np.testing.assert_allclose(list(map(peak, electronic.lines)), [[260, 1], [300, 1]], rtol=0.01)
    assert "scaled" in electronic.get_ylabel() and len(electronic.get_legend().texts) == 2
    assert peak(infrared.lines[0])[0] == pytest.approx(1632) and infrared.xaxis_inverted()


def test_axes_take_further_spectra_only_in_their_own_unit():
    ax = Figure().add_subplot()
    BAND.plot(ax=ax), (BAND * 0.1).plot(ax=ax)
    assert len({line.get_color() for line in ax.lines}) == 2 and ax.get_ylim()[1] > 1
    with pytest.raises(InputError, match="these axes show wavelength"):
        BAND.plot(unit="eV", ax=ax)


def test_only_curves_in_the_range_set_the_y_axis(uv):
    result = uv.predict("CC=O")
    wide = replace(result, arrays=result.arrays | {"spectrum_std": 1e3 * result.spectrum_std})
    (axes,) = wide.plot(limits=(200, 350)).axes
    x, y = axes.lines[0].get_data()
    assert axes.get_xlim() == (200, 350)
    assert axes.get_ylim()[1] == pytest.approx(1.25 * y[x >= 200].max())
    with pytest.raises(InputError, match="no spectrum lies between"):
        result.plot(limits=(1, 2))


def test_a_measurement_is_scaled_only_if_it_has_no_scale(uv):
    result, options = uv.predict("O=Cc1ccccc1"), {"limits": (200, 400)}
    ours, theirs = result.plot(measured=BAND, **options).axes[0].lines
    assert theirs.get_label() == "measured, scaled to fit"
    assert peak(theirs)[1] == pytest.approx(ours.get_ydata()[ours.get_xdata() >= 200].max())
    epsilon = replace(BAND * 77, quantity="epsilon")
    assert peak(result.plot(measured=epsilon, **options).axes[0].lines[1]).tolist() == [260, 77]
    with pytest.raises(InputError, match="is emission"):
        result.plot(measured=replace(BAND, kind="emission"))


def test_rows_out_of_the_domain_are_marked(uv):
    result = replace(
        uv.predict(["CC=O", "CCO"]), status=["ok", "out_of_domain"], messages=["", "big"]
    )
    assert [axes.lines[0].get_linestyle() for axes in result.plot().axes] == ["-", "--"]
    ax = Figure().add_subplot()
    result.plot(ax=ax)
    assert [line.get_label() for line in ax.lines] == ["CC=O", "CCO (out of domain)"]
    inside, outside = result.without_spectra().plot().axes[0].containers
    assert (inside[0].get_ydata(), outside[0].get_ydata()) == ([0], [1])


def test_the_commands_draw_files(cli, file, tiny_file, tmp_path):
    file("run.csv", EXPORT)
    cli("predict", "acetone", "CCX", "-m", "uv", "-o", "p.csv", status=3)
    cli("plot", "run.csv", "p.csv", "--overlay", "--range", 200, 350, "-o", "both.svg")
    assert all(word in (tmp_path / "both.svg").read_text() for word in ("acetone", "<!-- run"))
    options = ("-m", "uv", "--measured", "run.csv", "--range", 200, 350)
    cli("predict", "acetone", *options, "--plot", "p.svg")
    assert "measured, scaled to fit" in (tmp_path / "p.svg").read_text()
    cli("predict", "acetone", *options, status=2)
    assert "first 24" in cli("plot", tiny_file, "--overlay", "-o", "many.png").output
    assert "no measured or computed" in cli("plot", "CCO", "-o", "none.png", status=1).output


def test_real_files_of_each_format_are_drawn(shared):
    for name in ("gaussian/dvb_td.out", "orca/dvb_ir_6.0.out", "jcamp/jtpolys.jdx"):
        for axes in specml.read(shared / "formats" / name).plot().axes:
            assert 0 < peak(axes.lines[0])[1] < axes.get_ylim()[1]
