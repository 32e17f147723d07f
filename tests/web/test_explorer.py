"""The page, in headless Chromium. SPECML_SCREENSHOTS names a folder to keep pictures in."""

import os
import shutil
import threading
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import specml
from specml.web.app import make_server
from specml.web.widgets import MAX_UPLOAD


@pytest.fixture(scope="module")
def address(small):
    server = make_server(small, port=0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield "http://{}:{}".format(*server.server_address)
    server.shutdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        assert os.environ.get("CI") != "true", "CI needs Chromium on the PATH: .ci/run installs it"
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, address, request):
    page, requested = browser.new_page(viewport={"width": 1220, "height": 940}), []
    page.on("request", lambda sent: requested.append(sent.url))
    page.set_default_timeout(60_000)
    page.goto(address)
    yield page
    if folder := os.environ.get("SPECML_SCREENSHOTS"):
        page.wait_for_timeout(1000)
        page.screenshot(path=Path(folder) / f"{request.node.name}.png")
    assert all(url.startswith((address, "data:", "blob:")) for url in requested)


def choose(page, name, option):
    page.click(f"#{name}")
    page.get_by_role("option", name=option, exact=True).click()


def predict(page, text=None):
    page.locator(".tab", has_text="Predict").click()
    if text:
        page.fill("#molecules", text)
        page.click("#predict")


def test_it_answers_only_on_loopback_and_under_its_own_name(address):
    assert address.startswith("http://127.0.0.1:")
    assert b"<title>specml</title>" in urllib.request.urlopen(address).read()
    with pytest.raises(urllib.error.HTTPError, match="400"):
        urllib.request.urlopen(urllib.request.Request(address, headers={"Host": "example.org"}))


def test_spectra_and_the_table(page, uv):
    predict(page)
    page.locator(".card .js-plotly-plot").nth(1).wait_for()
    with page.expect_download() as download:
        page.click("#save")
    table, expected = pd.read_csv(download.value.path()), uv.predict("O=Cc1ccco1").to_frame("nm")
    assert table["id"].tolist() == ["acetophenone", "furfural"]
    assert table["250 nm"][1] == pytest.approx(expected["250 nm"][0], 1e-3)


def test_an_overlay_in_another_unit_with_names_as_text(page, file):
    predict(page, "C=CC=O <b>bold</b>\nREADME.md")
    x = np.arange(180, 300)
    rows = "\n".join(f"{a},{np.exp(-(((a - 200) / 15) ** 2))}" for a in x)
    page.set_input_files("#measured input", file("<i>a.csv", f"nm,Abs\n{rows}"))
    choose(page, "unit", "eV")
    page.get_by_text("energy (eV)").wait_for()
    page.get_by_text("<i>a.csv, scaled").wait_for()
    page.get_by_text("invalid SMILES 'README.md'").wait_for()
    assert page.locator("h3").first.inner_text() == "<b>bold</b>"


def test_an_uploaded_dye_in_a_solvent(page, file):
    smiles = "CN(C)c1ccc(cc1)N=Nc1ccc(cc1)[N+](=O)[O-]"
    predict(page)
    choose(page, "model", "lambda-max")
    choose(page, "solvent", "benzene")
    page.set_input_files("#structures input", file("a.csv", f"name;smiles\nred;{smiles}"))
    expected = specml.load("lambda-max").predict(smiles, solvent="benzene").scalars["lambda_max"][0]
    page.locator(".card", has_text="red").get_by_text(f"{expected:.0f} ±").wait_for()
    page.set_input_files("#structures input", file("big.smi", "C\n" * (MAX_UPLOAD // 2 + 9)))
    page.get_by_text("big.smi is larger than the limit").wait_for()


def test_a_data_set_is_filtered_and_opened(page, small):
    found = specml.query(small, "optical_gap > 220 nm", smarts="C=O")
    page.fill("#where", "optical_gap > 220 nm")
    page.fill("#smarts", "C=O")
    page.click("#filter")
    page.get_by_text(f"{len(found)} of 300 samples match").wait_for()
    page.locator("tbody tr").nth(1).click()
    page.locator("#sample .js-plotly-plot").wait_for()
    assert page.locator("#sample h3").inner_text() == found[1].title
