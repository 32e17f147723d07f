"""Time a shipped model through the command and through Python, on molecules that it never saw.

python examples/benchmarks/prediction_speed.py MODEL TABLE COUNT...

The table's SMILES are drawn with a fixed seed, and repeat if there are too few. Without a model, it
times `import torch` and `specml --help`.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import SPECML, command, seconds

import specml

if len(sys.argv) == 1:
    for words in ([sys.executable, "-c", "import torch"], [*SPECML, "--help"]):
        print(f"{words[-1]}: {min(command(*words)[0] for _ in range(5)):.2f} s")
    sys.exit()

name, path, *counts = sys.argv[1:]
smiles, model = pd.read_csv(path)["smiles"], specml.load(name)
with tempfile.TemporaryDirectory() as folder:
    given, result = Path(folder) / "in.smi", Path(folder) / "out.parquet"
    for count in map(int, counts):
        chosen = smiles.sample(count, replace=count > len(smiles), random_state=0).tolist()
        given.write_text("\n".join(chosen))
        output = [] if count == 1 else ["-o", result]
        runs = (
            command(*SPECML, "predict", given, "-m", name, *output)
            for _ in range(1 + 2 * (count == 1))
        )
        took, memory = min(runs)
        line = f"{name}, {count:,}: the command {took:.2f} s and {memory:.0f} MB"
        if count <= 1000:
            model.predict(chosen[:1])
            line += f", Python {seconds(model.predict, chosen):.3f} s"
        print(line, flush=True)
