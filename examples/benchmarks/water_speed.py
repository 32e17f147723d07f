"""`water-eda` against DScribe's SOAP with the paper's perceptron, and how it scales.

python examples/benchmarks/water_speed.py bulk125.extxyz
"""

import sys
import tempfile
from pathlib import Path

import ase.io
import numpy as np
import torch
from dscribe.descriptors import SOAP
from timing import SPECML, command, seconds
from torch import nn

import specml

frames, model = ase.io.read(sys.argv[1], ":"), specml.load("water-eda")
soap = SOAP(species=[1, 8], periodic=True, r_cut=5, n_max=8, l_max=6, sigma=0.1, dtype="float32")
layers = nn.Sequential(
    nn.Linear(952, 50), nn.Tanh(), nn.Linear(50, 50), nn.Tanh(), nn.Linear(50, 2)
)


@torch.inference_mode()
def peer(boxes):
    for atoms in boxes:
        layers(torch.from_numpy(soap.create(atoms, np.flatnonzero(atoms.numbers == 8).tolist())))


for name, boxes in (
    ("frames of 125", frames * 40),
    ("boxes of 1,000", [f * 2 for f in frames]),
):
    waters = sum(map(len, boxes)) / 3
    own, other = (waters / seconds(f, boxes, repeats=2) for f in (model.predict, peer))
    print(f"{name}: specml {own:,.0f} waters/s, SOAP {other:,.0f}, ratio {own / other:.1f}")
with tempfile.TemporaryDirectory() as folder:
    given, result = Path(folder) / "in.extxyz", Path(folder) / "out.parquet"
    for copies, count in [(2, 1), (4, 1), ((6, 6, 7), 1), ((13, 13, 14), 1), (2, 50), (2, 500)]:
        box = frames[0] * copies
        ase.io.write(given, box)
        given.write_text(given.read_text() * count)
        took, memory = command(*SPECML, "predict", given, "-m", "water-eda", "-o", result)
        print(f"In Python, a frame takes {seconds(model.predict, box):.3f} s")
        print(f"{count} × {len(box) // 3:,} waters: {took:.1f} s, {memory:.0f} MB")
