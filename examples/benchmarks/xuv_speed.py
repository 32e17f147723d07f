"""`xuv` against FCHL kernel ridge with 850 training molecules, from geometries and from SMILES.

python examples/benchmarks/xuv_speed.py bigqm7w.h5

The kernel's coefficients, which do not affect its speed, are left out.
"""

import sys

import numpy as np
from timing import seconds

import specml
from specml.models import kernels
from specml.representations.qml import Fchl

data, model = list(specml.read(sys.argv[1])), specml.load("xuv")
training = np.array([Fchl()(sample)["vector"] for sample in data])
model.predict(data[:2])
fchl = seconds(kernels.matrix, "fchl", training[:20].copy(), training, 5.0) / 20
print(f"FCHL: {1000 * fchl:.0f} ms a molecule")
for kind, inputs in (("geometries", data), ("SMILES", [s.smiles for s in data if s.smiles])):
    own = seconds(model.predict, inputs) / len(inputs)
    print(f"xuv from {kind}: {1000 * own:.2f} ms, ratio {fchl / own:.0f}")
