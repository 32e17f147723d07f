import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import specml
from specml.labeling.calculation import calculate
from specml.labeling.method import Method

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize("name", ["tutorial.py", "own_parts.py"])
def test_examples_train_a_model(name, tmp_path):
    command = [sys.executable, EXAMPLES / name]
    output = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert float(re.search(r"r = (\S+?),?\s", output)[1]) > 0.85


@pytest.mark.parametrize(
    "path", sorted(EXAMPLES.glob("recipes/*.yaml")), ids=lambda path: path.stem
)
def test_example_recipes_train(path, tiny):
    assert specml.train(tiny[:12], path, epochs=1).card.scores["val"]["pearson"] > 0.5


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
