"""JSD on the large PAHs of a model that was trained on the small ones, on the large set's own grid.

python examples/benchmarks/pah_large.py MODEL pah40.h5

The set's rows are not all at one level of theory: see docs/infrared.md. Hence the parts.
"""

import sys
from dataclasses import replace

import numpy as np
import torch

import specml
from specml.nn.distances import compare

model, data = specml.load(sys.argv[1]), specml.read(sys.argv[2])
prediction, grid = model.predict(data, frequency_scale=1), data[0].spectrum.grid
reference = torch.tensor(np.array([sample.spectrum.values for sample in data]))
mean = replace(prediction.spectrum, values=model.network.statistics.mean_spectrum.numpy()[None])
rows = np.arange(len(data))
no_kekule = np.array(["no Kekulé" in message for message in prediction.messages])
parts = {
    "all": rows >= 0,
    "with a Kekulé structure": ~no_kekule,
}
for name, spectra in (("model", prediction.spectrum), ("mean spectrum", mean)):
    values = torch.tensor(spectra.on(grid).values).nan_to_num().expand_as(reference)
    regions = (slice(128), slice(128, None), slice(None))
    scores = np.array(
        [compare("js", values[:, region], reference[:, region]) for region in regions]
    )
    for part, chosen in parts.items():
        low, high, whole = scores[:, chosen].mean(1)
        print(f"{name}, {part} ({chosen.sum()}): low {low:.3f}, high {high:.3f}, whole {whole:.3f}")
