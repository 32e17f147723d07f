import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from specml_cli import main

import specml
from specml.labelling.calculation import calculate
from specml.labelling.method import Method

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize("name", ["tutorial.py", "own_parts.py"])
def test_examples_train_a_model(name, tmp_path):
    command = [sys.executable, EXAMPLES / name]
    output = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    own, baseline = map(float, re.findall(r"r = (\d\.\d+)", output)[:2])
    assert 1 - own < 0.9 * (1 - baseline)  # an untrained network gives the mean spectrum


@pytest.mark.parametrize(
    "path", sorted(EXAMPLES.glob("recipes/*-small.yaml")), ids=lambda path: path.stem
)
def test_example_recipes_train(path, tiny):
    assert specml.train(tiny[:12], path, epochs=1).card.scores["val"]["pearson"] > 0.5


def test_every_example_recipe_is_valid():
    for path in EXAMPLES.glob("recipes/*.yaml"):
        base = path.stem.rpartition("-")[0] if "small" not in path.stem else path
        assert specml.load_recipe(base, file=path).encoder


@pytest.mark.parametrize("name", ["small.h5", "everyday.h5"])
def test_the_example_data_is_what_label_computes(name):
    stored = specml.read(EXAMPLES / "data" / name)[0]
    fresh = calculate(stored, Method())
    assert fresh.level == stored.level
    np.testing.assert_allclose(fresh.sticks.broaden().values, stored.sticks.broaden().values, 0.01)


def test_the_shipped_model_is_accurate_on_held_out_everyday_molecules(uv):
    test = specml.read(EXAMPLES / "data/everyday.h5").subset("test")[::4]
    scores = specml.evaluate(uv, test)
    assert (
        scores["seen_in_training"] == 0 and scores["pearson"] > 0.97 and scores["alpha_r2"] > 0.97
    )


def blocks(page, language):
    text = (EXAMPLES.parent / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_tutorial_and_the_api_page_run(cli, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    for line in "".join(blocks("docs/tutorial.md", "sh")).replace("\\\n", "").splitlines():
        cli(*shlex.split(line)[1:])
    for code in (
        blocks("docs/api.md", "python")
        + blocks("docs/extending.md", "python")
        + blocks("README.md", "python")
    ):
        exec(code, {})
    assert {"blue.png", "ice.png", "mine.specml"} < {p.name for p in (tmp_path / "demo").iterdir()}


def test_every_command_has_a_page():
    assert set(main.commands) == {p.stem for p in (EXAMPLES.parent / "docs/commands").iterdir()}


def test_the_water_example_finds_ice_fully_bonded(tmp_path):
    command = [sys.executable, EXAMPLES / "water_in_a_framework.py", EXAMPLES / "water.extxyz"]
    output = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "64 waters" in output and "100% have two" in output
