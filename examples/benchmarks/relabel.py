"""Compute 40 evenly spaced molecules of a data set again, and compare the spectra.

python examples/benchmarks/relabel.py qm7.h5
"""

import sys
import time

import numpy as np

import specml
from specml.labelling.calculation import calculate
from specml.labelling.method import Method

data, rows = specml.read(sys.argv[1]), []
for sample in data[:: len(data) // 40 + 1]:
    start = time.process_time()
    ours, theirs = (s.sticks.broaden().values for s in (calculate(sample, Method()), sample))
    rows.append(
        [np.corrcoef(ours, theirs)[0, 1], ours.sum() / theirs.sum(), time.process_time() - start]
    )
for name, column in zip(("r", "intensity ratio", "CPU seconds"), np.transpose(rows), strict=True):
    print(f"{name}: mean {column.mean():.4f}, from {column.min():.4f} to {column.max():.4f}")
