"""The page, in headless Chromium. SPECML_SCREENSHOTS names a folder to keep pictures in."""

import os
import re
import shutil
import threading
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import specml
from specml.recipes.defaults import DEFAULT_MODEL, DYE_MODEL
from specml.web.app import make_server
from specml.web.uploads import MAX_UPLOAD

EXAMPLES = Path(__file__).parents[2] / "examples"
RED = "CN(C)c1ccc(cc1)N=Nc1ccc(cc1)[N+](=O)[O-]"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address(small):
    server = make_server(small, port=0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield "http://{}:{}".format(*server.server_address)
    server.shutdown()


@pytest.fixture(scope="module")
def window():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        assert os.environ.get("CI") != "true", "CI needs Chromium on the PATH: .ci/run installs it"
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_default_timeout(60_000)
        yield page


@pytest.fixture
def tab(window, address, request):
    """Every test also checks that the page stays local, runs cleanly and names no option."""
    page, requested, errors = window, [], []
    page.set_viewport_size({"width": 1220, "height": 940})
    page.on("request", lambda sent: requested.append(sent.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    if folder := os.environ.get("SPECML_SCREENSHOTS"):
        page.wait_for_timeout(500)
        page.screenshot(path=Path(folder) / f"{request.node.name}.png")
    text = page.inner_text("body")
    page.goto(f"{address}/static/style.css")  # where no script saves the form again
    page.evaluate("sessionStorage.clear()")
    assert not errors and not re.search(r"--[a-z]|specml-upload", text)
    assert all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in requested)


@pytest.fixture
def page(tab, address):
    tab.goto(f"{address}/#predict")
    return tab


def settled(page):
    """The results answer the form, and every plot is drawn."""
    expect(page.locator("#save")).to_be_enabled()
    expect(page.locator("#results .plot:not(:has(.scatterlayer .trace))")).to_have_count(0)


def predict(page, text):
    page.fill("#molecules", text)
    page.click("#run")
    settled(page)


def titles(page):
    return page.locator("#results h2").all_inner_texts()


def downloaded(page):
    with page.expect_download() as download:
        page.click("#save")
    return pd.read_csv(download.value.path())


def plotted(page):
    """The first plot's traces by name, and its x range."""
    settled(page)
    plot = page.locator("#results .plot").first
    traces, limits = plot.evaluate("plot => [plot.data, plot.layout.xaxis.range]")
    return {t.get("name"): np.array([t["x"], t["y"]], float) for t in traces}, limits


def band(x, centre, width=15):
    return np.exp(-(((x - centre) / width) ** 2))


def two_columns(x, y, header=""):
    return header + "\n".join(f"{a},{b}" for a, b in zip(x, y, strict=True))


def test_it_answers_only_on_loopback_and_under_its_own_name(address):
    assert address.startswith("http://127.0.0.1:")
    assert b"<title>specml</title>" in urllib.request.urlopen(address).read()
    with pytest.raises(urllib.error.HTTPError, match="400"):
        urllib.request.urlopen(urllib.request.Request(address, headers={"Host": "example.org"}))
    with pytest.raises(urllib.error.HTTPError, match="415"):  # as a plain form would send it
        urllib.request.urlopen(f"{address}/prediction", b"molecules=C")


def test_it_opens_with_the_default_model_and_fits_a_narrow_window(page):
    traces, _ = plotted(page)
    assert page.input_value("#job") == "UV-vis spectrum"
    assert page.input_value("#model") == DEFAULT_MODEL
    table = downloaded(page)
    expected = specml.load(DEFAULT_MODEL).predict(table["smiles"][0]).to_frame("nm")["250 nm"][0]
    assert table["id"].tolist() == titles(page) == ["caffeine", "paracetamol"]
    assert table["250 nm"][0] == pytest.approx(expected, 1e-3)
    assert np.interp(250, *traces["predicted"]) == pytest.approx(expected, 1e-3)
    expect(page.locator(".card").first).to_contain_text("L/(mol cm)")
    buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
    assert buttons and not re.search("share|cloud", " ".join(buttons), re.IGNORECASE)
    page.set_viewport_size({"width": 600, "height": 940})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 600")
    assert page.locator(".nsewdrag").first.bounding_box()["width"] > 400


def test_a_job_sets_its_own_options_and_a_reload_keeps_them(page):
    page.select_option("#unit", "eV")
    page.select_option("#job", "IR spectrum")
    assert page.locator("#unit option").all_inner_texts() == ["cm-1", "µm"]
    assert plotted(page)[1][0] == 4000
    page.select_option("#job", "A dye's colour")
    expect(page.locator("#unit")).to_be_hidden()
    expect(page.locator("#measured")).to_be_hidden()
    page.select_option("#solvent", "benzene")
    predict(page, f"{RED} <b>red</b>\nphenol red\nREADME.md")
    page.reload()
    settled(page)
    expected = specml.load(DYE_MODEL).predict(RED, solvent="benzene").scalars["lambda_max"][0]
    cards = page.locator(".card")
    expect(cards.first).to_contain_text(re.compile(rf"benzene.*{expected:.0f} ± \S+ nm", re.DOTALL))
    expect(cards.last).to_contain_text(re.compile(r"line 3: .*'README.md'"))
    assert titles(page)[:2] == ["<b>red</b>", "phenol red"]
    page.select_option("#job", "Far-UV spectrum")
    expect(page.locator("#solvent")).to_be_hidden()
    assert page.input_value("#molecules").startswith(RED)
    page.select_option("#job", "UV-vis spectrum")
    page.select_option("#model", "uv")
    expect(cards.first).to_contain_text(re.compile(r"the model \S+, under “.+”, covers it"))


def test_what_is_asked_shown_and_downloaded_agree(page, file):
    page.select_option("#job", "A dye's colour")
    rows = "".join(f"dye {n};{'C1CC' if n == 27 else RED}\n" for n in range(30))
    page.set_input_files("#structures", file("a.csv", f"name;structure\n{rows}"))
    expect(page.locator("#results .problem")).to_contain_text("set “SMILES column”")
    page.get_by_role("textbox", name="SMILES column").fill("structure")
    page.keyboard.press("Enter")
    expect(page.locator("#others")).to_contain_text("a.csv, row 29: invalid SMILES")
    page.reload()
    expect(page.locator("#tally")).to_contain_text(re.compile(r"a.csv:.*1 failed", re.DOTALL))
    table = downloaded(page)
    assert len(table) == 30 and table["id"][:24].tolist() == titles(page)
    assert table["message"][27].startswith("a.csv, row 29")

    page.fill("#molecules", "O=C1c2ccccc2C(=O)c2ccccc12 typed")
    expect(page.locator("[data-file=structures]")).to_be_hidden()
    expect(page.get_by_text("The input has changed: press Predict.")).to_be_visible()
    expect(page.locator("#save")).to_be_disabled()
    page.click("#run")
    assert downloaded(page)["id"].tolist() == titles(page) == ["typed"]

    page.set_input_files("#structures", file("big.smi", "C\n" * (MAX_UPLOAD // 2 + 9)))
    expect(page.locator("#results")).to_have_text("big.smi is larger than the limit of 20 MB")
    expect(page.locator("#save")).to_be_disabled()


def test_a_jcamp_overlay_matches_the_molecule_that_it_came_from(page, tmp_path):
    phenol, enal = "Oc1ccccc1", "CC=CC=CC=CC=O"
    specml.write(specml.load(DEFAULT_MODEL).predict(phenol), path := tmp_path / "<i>a.jdx")
    predict(page, f"{phenol}\n{enal}")
    page.set_input_files("#measured", path)
    expect(page.locator(".match").first).to_contain_text("r = 1.00")
    assert float(re.search(r"r = (\S+),", page.locator(".match").last.inner_text())[1]) < 0.9
    page.select_option("#unit", "eV")
    traces, _ = plotted(page)
    expect(page.locator(".legendtext", has_text="<i>a.jdx").first).to_be_visible()
    assert np.interp(5.5, *traces["&lt;i&gt;a.jdx"]) == pytest.approx(
        np.interp(5.5, *traces["predicted"]), 0.02
    )
    page.select_option("#job", "IR spectrum")
    expect(page.locator("#results .warning").last).to_contain_text("this job needs ir")


def test_an_overlay_is_not_flattened_or_cut_without_a_word(page, file):
    page.select_option("#model", "uv")
    predict(page, "Oc1ccccc1")
    x = np.arange(550, 1500, 2)
    page.set_input_files("#measured", file("far.csv", two_columns(x, band(x, 700))))
    expect(page.locator("#results .warning")).to_contain_text("names no unit: set “Axis unit”")
    assert titles(page) == ["Oc1ccccc1"]
    page.get_by_role("combobox", name="Axis unit").select_option("nm")
    expect(page.locator(".match")).to_contain_text(
        re.compile("Next to nothing is predicted.*runs from 550 to 1498 nm, but only 550 to 800")
    )
    traces, limits = plotted(page)
    assert np.nanmax(traces["far.csv, scaled"][1]) == pytest.approx(traces["predicted"][1].max())
    assert limits[1] == 800
    page.set_input_files("#measured", file("b.csv", two_columns(x, band(x, 700), "nm,Abs\n")))
    expect(page.locator(".match")).to_contain_text("b.csv")
    assert page.input_value("#measured-unit") == ""


def test_a_box_gets_its_cell_from_the_page(page, file):
    count, _, *atoms = (EXAMPLES / "water.extxyz").read_text().splitlines()
    page.select_option("#job", "Hydrogen bonds in water")
    expect(page.locator("#molecules")).to_be_hidden()
    page.set_input_files("#structures", file("ice.xyz", "\n".join([count, "", *atoms])))
    expect(page.locator(".card")).to_contain_text("no cell: set “Cell in Å”")
    page.fill("#structures-cell", "12.72, 12.72, 12.72")
    page.click("#run")
    expect(page.locator(".card")).to_contain_text("mHartree")
    assert len(downloaded(page)) == 64


def test_a_cube_file(page, file):
    from pyscf import dft, gto
    from pyscf.tools import cubegen

    water = gto.M(atom="O 0 0 .12; H 0 .76 -.47; H 0 -.76 -.47", basis="6-31++g*", verbose=0)
    valence = dft.RKS(water, xc="lda,pz").run().mo_coeff[:, 1:5]
    cubegen.density(water, str(path := file("water.cube", "")), 2 * valence @ valence.T, 50, 50, 50)
    page.set_input_files("#structures", path)
    expect(page.locator("#tally")).to_contain_text("water.cube")
    page.select_option("#model", "uv-density")
    expected = specml.load("uv-density").predict(path).to_frame("nm")["150 nm"][0]
    assert np.interp(150, *plotted(page)[0]["predicted"]) == pytest.approx(expected, 1e-3)


def test_a_data_set_by_keyboard(page, small):
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("300 of 300 samples match")).to_be_visible()
    found = specml.query(small, "optical_gap > 220 nm and homo < -5.8 eV", smarts="C=O")
    page.fill("#where", "optical_gap > 220 nm and homo < -5.8")
    page.fill("#smarts", "C=O")
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"{len(found)} of 300 samples match")).to_be_visible()
    page.focus("#data-display")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#sample h2")).to_have_text(found[1].title)
    page.reload()
    expect(page.locator("#sample h2")).to_have_text(found[1].title)
    headings = page.locator("#table th").all_inner_texts()
    cells = page.locator("[aria-current=true] td").all_inner_texts()
    row = dict(zip(headings, cells, strict=True))
    gap = float(row["lumo (eV)"]) - float(row["homo (eV)"])
    assert gap == pytest.approx(float(row["homo_lumo_gap (eV)"]), abs=0.002) and gap > 2
    page.select_option("#data-display", "eV")
    expect(page.locator("#sample")).to_contain_text("energy (eV)")


def test_rows_that_are_left_out_of_a_data_set_are_listed(tab, address, file):
    tab.goto(address)
    table = "smiles,lambda_max,E (hartree)\nc1ccccc1,254,-1\nC1CC,300,-2\nCC=O,290,n/a"
    tab.set_input_files("#data", file("mine.csv", table))
    expect(tab.locator("#table .warning")).to_contain_text(re.compile("1 of 3.*row 3", re.DOTALL))
    expect(tab.locator("#table th")).to_have_text(
        ["id", "smiles", "lambda_max (nm)", "E (hartree), shown in eV"]
    )
    expect(tab.locator("#table td")).to_contain_text(["254", "-27.211", "290", "n/a"])


def test_your_own_model_comes_first_and_a_stopped_server_leaves_no_results(
    tab, trained, tmp_path, monkeypatch
):
    from click.testing import CliRunner
    from specml_cli import main
    from werkzeug.serving import BaseWSGIServer

    trained.save(path := tmp_path / "mine.specml")
    servers, run = [], BaseWSGIServer.serve_forever
    monkeypatch.setattr(BaseWSGIServer, "serve_forever", lambda server: servers.append(server))
    result = CliRunner().invoke(main, ["explore", "-m", str(path), "--port", "0"])
    (thread := threading.Thread(target=run, args=servers, daemon=True)).start()
    tab.goto(re.search(r"http://[\d.:]+", result.output)[0])
    predict(tab, "CC=O")
    assert tab.input_value("#model") == str(path)
    expected = trained.predict("CC=O").to_frame("nm")["150 nm"][0]
    assert downloaded(tab)["150 nm"][0] == pytest.approx(expected, 1e-3)
    servers[0].shutdown()
    thread.join()
    tab.click("#run")
    expect(tab.get_by_text("The explorer has stopped")).to_be_visible()
    expect(tab.locator("#results")).to_be_empty()
    expect(tab.locator("#save")).to_be_disabled()
