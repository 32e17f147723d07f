"""Time a shipped model through the command and through Python.

python examples/benchmarks/prediction_speed.py MODEL INPUT COUNT...

A table's SMILES are drawn with a fixed seed, and repeat if there are too few. A data set gives its
test split: as densities if the model takes them, and else as bare coordinates. One molecule gets a
summary, and more a Parquet table. Without a model, it times `import torch` and `specml --help`.
"""

import sys
import tempfile
from collections import deque
from itertools import cycle, islice
from pathlib import Path

import ase.io
import pandas as pd
from timing import SPECML, both_ways, command

import specml

FILE = 1000  # structures: for more, the file is named several times

if len(sys.argv) == 1:
    for words in ([sys.executable, "-c", "import torch"], [*SPECML, "--help"]):
        print(f"{words[-1]}: {min(command(*words)[0] for _ in range(5)):.2f} s")
    sys.exit()


def inputs(count, stem):
    if not path.endswith(".h5"):
        smiles = pd.read_csv(path)["smiles"]
        chosen = smiles.sample(count, replace=count > len(smiles), random_state=0)
        (file := stem.with_suffix(".smi")).write_text("\n".join(chosen))
        return [file]
    samples = list(islice(cycle(specml.read(path).subset("test")), min(count, FILE)))
    if model.featuriser.representation.needs_density:
        specml.Dataset(samples).save(file := stem.with_suffix(".h5"))
    else:
        ase.io.write(file := stem.with_suffix(".xyz"), [ase.Atoms(*s.geometry) for s in samples])
    return [file] * max(1, count // FILE)


name, path, *counts = sys.argv[1:]
model = specml.load(name)
with tempfile.TemporaryDirectory() as folder:
    for count in map(int, counts):
        files = inputs(count, Path(folder) / "in")
        output = [] if count == 1 else ["-o", Path(folder) / "out.parquet"]
        both_ways(
            f"{name}, {count:,}",
            ["predict", *files, "-m", name, *output],
            lambda files=files: deque(model.stream(files), 0),
            repeats=3 if count == 1 else 1,
        )
