"""What differs on Windows: the encoding of a pipe, and the packages that exist."""

import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement
from specml_cli import main

from specml.errors import MissingExtra, require


@pytest.mark.parametrize("command", ["", *main.commands])
def test_help_in_windows_1252(command):
    result = CliRunner("cp1252").invoke(main, [*command.split(), "--help"], catch_exceptions=False)
    assert result.exit_code == 0 and "Usage" in result.output


def test_names_and_errors_in_windows_1252(file):
    runner = CliRunner("cp1252")
    result = runner.invoke(main, ["predict", str(file("a.smi", "CC=O β-é")), "-m", "uv"])
    assert result.exit_code == 0 and r"\u03b2-é" in result.output
    assert r"\u03b2.csv does not exist" in runner.invoke(main, ["data", "info", "β.csv"]).output


@pytest.mark.parametrize(("package", "extra"), [("pyscf", "label"), ("qmllib", "kernels")])
def test_what_windows_lacks_is_left_out_and_named(package, extra, monkeypatch):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    needs = map(Requirement, project["project"]["optional-dependencies"][extra])
    marker = next(need.marker for need in needs if need.name == package)
    assert marker.evaluate({"sys_platform": "linux"})
    assert not marker.evaluate({"sys_platform": "win32"})
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(MissingExtra, match=f"{package}, which has no build for Windows"):
        require(package, extra)
