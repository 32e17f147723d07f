"""The share of an epoch that goes to making its batches.

python examples/benchmarks/loader_share.py DATA RECIPE [DATA RECIPE]...
"""

import sys

from timing import seconds

import specml
from specml.training import SpectraDataModule
from specml.training.plan import plan

MOST = 1000  # training molecules
EPOCHS = 3

for path, name in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    data = specml.read(path)
    recipe = plan(data, name, settings={"split.train_size": MOST, "epochs": EPOCHS})
    loader = SpectraDataModule.for_recipe(data, recipe).train_dataloader()
    loading = seconds(list, loader, repeats=3)
    epoch = specml.train(data, recipe).card.provenance["seconds"] / EPOCHS
    print(f"{name}: {loading:.3f} s of an epoch's {epoch:.2f} s, or {loading / epoch:.1%}")
