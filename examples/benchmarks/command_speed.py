"""Time every command but `predict`, and its Python call, on rows of a table of dyes.

python examples/benchmarks/command_speed.py lambda-max.csv.xz COUNT...

Rows are drawn with a fixed seed, and repeat if there are too few. A command is left out at a size
that it does not take, or that would need hours.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import both_ways

import specml

table = pd.read_csv(sys.argv[1]).query("lambda_max > 100")
table = table.drop_duplicates(["smiles", "solvent"]).drop(columns="split")
small = (Path(__file__).parent.parent / "data/small.smi").read_text().splitlines()
WHERE = "400 < lambda_max < 500"
# The least and most rows, the command, and the call.
JOBS = [
    (1, 1e9, "data convert in.csv -o in.h5 --skip-bad --overwrite",
        lambda: specml.read("in.csv", skip_bad=True).save("in.h5")),
    (1, 1e9, "data info in.h5", lambda: specml.read("in.h5").info()),
    (1, 1e9, f"data query in.h5 --smarts N=N --where {WHERE.replace(' ', '')}",
        lambda: specml.query("in.h5", WHERE, smarts="N=N")),
    (1, 1e9, "evaluate lambda-max in.h5 --split all",
        lambda: specml.evaluate("lambda-max", "in.h5")),
    (1, 1e9, "screen in.csv --window 500-550", lambda: specml.screen("in.csv", (500, 550))),
    (1, 1e9, "match band.txt in.csv", lambda: specml.match("band.txt", "in.csv")),
    (1, 1000, "explain lambda-max in.csv -o plots",
        lambda: specml.explain("lambda-max", "in.csv", "plots")),
    (100, 1e9, "train in.h5 -m pi-network --epochs 1 --skip-bad -o a",
        lambda: specml.train("in.h5", "pi-network", epochs=1, skip_bad=True, out="b")),
    (100, 1000, "benchmark in.h5 -m krr --skip-bad",
        lambda: specml.benchmark("in.h5", ["krr"], skip_bad=True)),
    (100, 1000, "tune in.h5 -m krr --space space.yaml --trials 10 --skip-bad -o a",
        lambda: specml.tune("in.h5", "krr", "b", "space.yaml", trials=10, skip_bad=True)),
    (1, 100, "label small.smi -o labels.h5 --overwrite",
        lambda: specml.label("small.smi", "labels.h5", overwrite=True)),
    (1, 1, "models", specml.list_models),
]  # fmt: skip

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        nm = np.arange(220, 400)
        np.savetxt("band.txt", np.c_[nm, np.exp(-(((nm - 270) / 20) ** 2))], header="nm absorbance")
        Path("space.yaml").write_text("regressor.regularisation: {low: 0.001, high: 1.0}")
        for count in map(int, sys.argv[2:]):
            rows = table.sample(count, replace=count > len(table), random_state=0)
            rows.to_csv("in.csv", index=False)
            Path("small.smi").write_text("\n".join(small[::-1][:count]))
            for least, most, words, call in JOBS:
                if least <= count <= most:
                    both_ways(f"{words}, {count:,}", words.split(), call, 2 if count == 1 else 1)
                    for run in "ab":
                        shutil.rmtree(run, ignore_errors=True)
