"""How often `match` puts the right molecule first, or among the first five.

python examples/benchmarks/identification.py qm7.h5 uv/test/drugs.csv

The candidates are the QM7 test split's isomers, from their SMILES, and all the drug-like molecules
that `uv-vis` is tested on. Each candidate is predicted once, and then compared as `match` does.
"""

import sys
from collections import defaultdict

import numpy as np

import specml
from specml.analysis.match import fit
from specml.models.scores import held_out


def report(name, model, groups):
    ranks, sizes = [], []
    for group in groups:
        batch = model.predict([sample.smiles for sample in group])
        ranked = np.array(batch.status) == "ok"
        for own, sample in enumerate(group):
            measured = sample.sticks.broaden() if sample.sticks else sample.spectrum
            scores = np.where(ranked, fit(measured, batch).scores, -1)
            ranks.append((scores >= scores[own]).sum())
            sizes.append(len(group))
    ranks, sizes = np.array(ranks), np.array(sizes)
    print(f"{name}: {len(ranks)} spectra, with a median of {np.median(sizes):.0f} candidates")
    for top in (1, 5):
        chance = (top / sizes).clip(max=1).mean()
        print(f"  top {top}: {(ranks <= top).mean():.1%}, by chance {chance:.1%}")


isomers = defaultdict(dict)
for sample in specml.read(sys.argv[1]).subset("test"):
    if sample.smiles:
        isomers[frozenset(sample.known.formula.items())][sample.known.skeleton] = sample
report("QM7", specml.load("uv"), [list(g.values()) for g in isomers.values() if len(g) > 1])
model = specml.load("uv-vis")
report("Measured", model, [list(held_out(model, specml.read(sys.argv[2])))])
