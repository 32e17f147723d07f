"""What 20 and 100 spectra of a new family gain.

python examples/benchmarks/fine_tuning.py MODEL SPECTRA.csv SMARTS [--quantity Q] [KEY=VALUE...]

MODEL must never have seen the family, which is the rows that match SMARTS. Those after the first
100 are scored, beside a `fingerprint-mlp` that learns from those spectra alone.
"""

import argparse
import logging

import numpy as np
import yaml

import specml

parser = argparse.ArgumentParser()
for name in ("model", "spectra", "smarts"):
    parser.add_argument(name)
parser.add_argument("settings", nargs="*")
parser.add_argument("--quantity")
given = parser.parse_intermixed_args()
logging.getLogger("specml").setLevel(logging.ERROR)

parent = specml.load(given.model)
data = specml.read(given.spectra, quantity=given.quantity, skip_bad=True)
data = parent.featuriser.prepared(specml.query(data, smarts=given.smarts))
data = data.take(np.flatnonzero(~parent.used(data, "train", "val")))
data = data.take(np.flatnonzero(np.array(parent.predict(data).status) != "error"))
molecules = list({sample.known.skeleton: sample for sample in data}.values())
family = specml.Dataset(molecules).take(np.random.default_rng(0).permutation(len(molecules)))
scored = family[100:]
settings = {"split.method": "random", "split.test": 0}
changes = {k: yaml.safe_load(v) for k, v in (each.split("=") for each in given.settings)}


def report(name, model):
    scores = specml.evaluate(model, scored)
    shown = [key for key in ("pearson", "log_error") if scores.get(key)]
    print(name, *(f"{key} {scores[key]:.3f}" for key in shown), sep=", ", flush=True)


print(f"{len(scored)} of {len(family)} molecules are scored")
report("as it is", parent)
for count in (20, 100):
    tuned = specml.train(family[:count], start_from=parent, settings=settings | changes)
    report(f"fine-tuned on {count}", tuned)
    report(f"{count} alone", specml.train(family[:count], "fingerprint-mlp", settings=settings))
