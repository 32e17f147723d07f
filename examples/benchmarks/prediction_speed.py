"""Time the shipped models on held-out molecules: a cold command, and the Python API once loaded.

python examples/benchmarks/prediction_speed.py qm7.h5
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import specml


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


small = list(specml.read(sys.argv[1]).subset("test")[::4])
everyday = list(specml.read(Path(__file__).parents[1] / "data/everyday.h5").subset("test"))
cases = [
    ("uv", "QM7 geometries", small),
    ("uv", "QM7 SMILES", [sample.smiles for sample in small]),
    ("uv", "everyday geometries", everyday),
    ("uv", "everyday SMILES", [sample.smiles for sample in everyday]),
    ("uv-density", "QM7 densities", small),
    ("uv-density", "QM7 geometries", [replace(sample, density=None) for sample in small[::20]]),
    ("uv-solution", "everyday SMILES", [sample.smiles for sample in everyday] * 20),
]
for name, kind, inputs in cases:
    model = specml.load(name)
    model.predict(inputs[:1])
    print(
        f"{name}, {kind}: {1000 * seconds(model.predict, inputs) / len(inputs):.1f} ms a molecule"
    )
commands = {"import torch": ["-c", "import torch"], "specml --help": ["-m", "specml_cli", "--help"]}
for name in specml.list_models():
    commands[f"one {name} prediction"] = ["-m", "specml_cli", "predict", "C=CC=O", "-m", name]
for title, command in commands.items():
    took = seconds(subprocess.run, [sys.executable, *command], check=True, capture_output=True)
    print(f"{title}: {took:.2f} s")
