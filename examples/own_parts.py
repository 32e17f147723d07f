"""Register an encoder and a loss of your own, and train them under your own Trainer."""

from pathlib import Path

import lightning
from torch import nn

import specml
from specml.nn.encoders import AtomEncoder
from specml.nn.layers import both_ways, cosine_cutoff, gaussians, mlp, sum_by
from specml.training import GeometryDataModule, SpectraModule


@specml.register_encoder("radial")
class Radial(AtomEncoder):
    """Each atom sees its element and its neighbours, weighted by their distances."""

    def __init__(self, inputs, hidden: int = 32):
        super().__init__(hidden)
        self.cutoff, self.hidden = inputs["cutoff"], hidden
        self.element, self.mix = nn.Embedding(119, hidden), mlp(hidden, hidden, hidden)

    def atoms(self, batch):
        j, i = both_ways(batch["pairs"])
        distances = (batch["positions"][i] - batch["positions"][j]).norm(dim=1)
        bins = gaussians(distances, self.cutoff, self.hidden)
        bins = bins * cosine_cutoff(distances, self.cutoff)[:, None]
        atoms = self.element(batch["numbers"])
        return self.mix(atoms + sum_by(bins * atoms[j], i, len(atoms)))


@specml.register_loss("chi-squared")
def chi_squared(predicted, reference, mask):
    return ((predicted - reference) ** 2 / (predicted + reference + 1e-9)).sum(-1)


recipe = specml.load_recipe(
    "radial", {"loss": "chi-squared", "encoder.hidden": 48, "batch_size": 8, "scale_weight": 0.1}
)
data = GeometryDataModule(specml.read(Path(__file__).parent / "data/small.h5"), recipe)
module = SpectraModule.for_data(data)
trainer = lightning.Trainer(max_epochs=20, logger=False, enable_checkpointing=False, devices=1)
trainer.fit(module, data)
scores = specml.evaluate(module.model, data.split.test)
print(f"r = {scores['pearson']:.3f}, and for the mean r = {scores['baseline']['pearson']:.3f}")
