"""Each atom's part in a prediction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from specml.data.absorption import bands
from specml.data.sample import Features, Sample
from specml.models.model import Model
from specml.nn.layers import Batch
from specml.representations.ecfp import Ecfp
from specml.spectra.units import convert

STEPS = 32  # along the path of integrated gradients
REACH = 0.25  # eV: about how far from a band's maximum its states lie


def _batch(model: Model, features: Features, copies: int) -> Batch:
    batch = model.featuriser.representation.collate([features] * copies)
    batch["source"] = np.zeros(copies, int)
    return {name: torch.from_numpy(array) for name, array in batch.items()}


@contextmanager
def _scaled_atoms(model: Model, batch: Batch, shares: torch.Tensor) -> Iterator[None]:
    """Scale each atom's inputs, which are zero for an average atom, bond or π system."""
    first, second = batch["pairs"].T
    scales = {"atom_features": shares, "bond_features": (shares[first] + shares[second]) / 2}
    scales["conditions"] = shares.view(len(batch["size"]), -1).mean(1)

    def scaled(scale: torch.Tensor) -> Callable[..., torch.Tensor]:
        return lambda module, inputs, output: output * scale[:, None]

    hooks = [
        module.register_forward_hook(scaled(scales.get(getattr(module, "name", ""), shares)))
        for module in model.network.modules()
        if isinstance(module, torch.nn.Embedding) or getattr(module, "name", "") in scales
    ]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()


def integrated_gradients(model: Model, features: Features, column: int) -> np.ndarray:
    """Along the path from the same bonds between average atoms."""
    batch, path = _batch(model, features, STEPS + 1), torch.linspace(0, 1, STEPS + 1)
    shares = path.repeat_interleave(len(features["numbers"])).requires_grad_()
    with _scaled_atoms(model, batch, shares):
        values = model.network.eval()(batch)["scalars"]
    (slopes,) = torch.autograd.grad(values[:, column].sum(), shares)
    stretch = model.targets.decoded(values.detach().numpy(), features.get("offsets"))[1]
    stretch = stretch[:, column, None] * (model.targets.scalars[column].sign or 1)
    return np.trapezoid(stretch * slopes.view(STEPS + 1, -1).numpy(), path.numpy(), axis=0)


def leave_one_out(model: Model, sample: Sample, features: Features, column: int) -> np.ndarray:
    """How far the prediction falls without the fingerprint's environments around each atom, and
    with an average atom in its place for a frozen network.
    """
    representation = model.featuriser.representation
    counts = (representation if isinstance(representation, Ecfp) else Ecfp()).by_atom(sample)
    atoms, bits = counts.shape
    vectors = np.tile(features["vector"], (atoms + 1, 1))
    vectors[1:, :bits] = np.sqrt(counts.sum(0) - counts)
    rows = [features | {"vector": vector} for vector in vectors]
    if "pairs" in features:
        shares = torch.cat([torch.ones(atoms), 1 - torch.eye(atoms).flatten()])
        with _scaled_atoms(model, _batch(model, features, atoms + 1), shares):
            values = model.run(rows)["scalars"][:, column]
    else:
        values = model.run(rows)["scalars"][:, column]
    return values[0] - values[1:]


@torch.no_grad()
def band_shares(model: Model, features: Features) -> Iterator[tuple[float, float, np.ndarray]]:
    """For each band its wavelength, its ε, and each atom's share of the states under it."""
    batch, network = _batch(model, features, 1), model.network.networks[0]
    ((nm, strengths, shares),) = network.heads[0].states(network.encode(batch), batch)
    target = model.targets.spectra[0]
    for band in reversed(bands(target.spectrum(model.run([features])[target.name][0]))):
        apart = convert(nm.numpy(), "nm", "eV") - convert(band.nm, "nm", "eV")
        weights = (strengths.numpy() * np.exp(-0.5 * (apart / REACH) ** 2)) @ shares.numpy()
        yield band.nm, band.epsilon, weights / (weights.sum() or 1)
