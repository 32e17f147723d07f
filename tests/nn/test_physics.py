"""One suite that every registered encoder enters by itself, and every other head with it."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from ase import Atoms
from ase.build import molecule
from scipy.spatial.transform import Rotation

import specml
from specml.data.density import Volume
from specml.data.elements import valence_electrons
from specml.models.card import Card
from specml.models.domain import Domain
from specml.models.model import Model
from specml.models.target_choice import choose_targets
from specml.nn.readout import Correction
from specml.nn.rotation import turn_tensor
from specml.recipes import ENCODERS, HEADS, REPRESENTATIONS, recipe_names

ROTATION = Rotation.from_rotvec([0.3, -1.1, 0.7]).as_matrix()
SHRUNK = {"density-cnn-paper": {"layers": 3, "kernel": 3, "base": 2}}
# Encoders of periodic boxes have the same checks in tests/representations/test_water.py.
CASES = [
    (name, "softmax")
    for name in ENCODERS
    if REPRESENTATIONS[ENCODERS[name].representation].scope == "molecule"
]
# Each other head comes with the encoder of the first named recipe that uses it.
RECIPES = {r.head.name: r for r in map(specml.load_recipe, reversed(recipe_names())) if r.encoder}
CASES += [
    (RECIPES[head].encoder.name, head)
    for head in HEADS
    if head != "softmax" and REPRESENTATIONS[RECIPES[head].representation.name].scope == "molecule"
]


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def model(request, tiny):
    name, head = request.param
    recipe = specml.Recipe(
        representation={"name": ENCODERS[name].representation}
        if head == "softmax"
        else RECIPES[head].representation,
        encoder={"name": name, **SHRUNK.get(name, {})},
        head={"name": head},
        target={"tensor": head == "hamiltonian"},
    )
    if not HEADS[head].covers(choose_targets(recipe, tiny).spectra):
        modes = specml.Sticks(np.array([800.0, 3000]), np.ones(2), kind="ir")
        tiny = specml.Dataset([replace(s, spectra=(modes,)) for s in tiny])
    torch.manual_seed(0)
    made = Model(
        Card(
            recipe=recipe,
            targets=choose_targets(recipe, tiny),
            domain=Domain.of(tiny.headers()),
        )
    )
    for parameter in made.network.parameters():  # so that layers which start at zero count too
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.05)
    return made


def with_blobs(atoms):
    """A Gaussian of valence electrons on each atom, as a density that any geometry can have."""
    sample = specml.read(atoms)[0]
    origin, step = atoms.positions.min(0) - 2.5, np.full(3, 0.25)
    counts = (np.ptp(atoms.positions, axis=0) / step + 21).astype(int)
    points = origin + step * np.indices(counts).transpose(1, 2, 3, 0)
    squares = ((points[..., None, :] - atoms.positions) ** 2).sum(-1)
    widths = 0.4 - 0.01 * atoms.numbers
    heights = valence_electrons(atoms.numbers) * (0.529177**2 / widths / np.pi) ** 1.5
    values = np.exp(-squares / widths) @ heights
    sample = replace(sample, smiles=sample.smiles or f"[{atoms.symbols}]")  # a lone atom
    return replace(sample, density=Volume(origin, step, lambda: values))


def outputs(model, *molecules):
    found = model.run([model.featuriser(with_blobs(atoms)) for atoms in molecules])
    return found | {"spectrum": found["spectrum"] / found["spectrum"].mean()}


def assert_same(a, b, tolerance=3e-3):
    for name in ("spectrum", "scalars"):
        np.testing.assert_allclose(a[name], b[name], tolerance, tolerance)


@pytest.fixture
def geometric(model):
    if model.featuriser.representation.needs_density:
        pytest.skip("a CNN on a fixed grid has this only as far as training teaches it")
    return model


@pytest.fixture
def spatial(model):
    if model.recipe.representation.name.split("+")[0] in ("fingerprint", "ecfp", "bond-graph"):
        pytest.skip("a bond graph has no distances")
    return model


@pytest.mark.parametrize("name", ["CH3CONH2", "C6H6", "C2H2"])
def test_rotation_and_reflection(geometric, name):
    atoms = molecule(name)
    before, after = (
        outputs(geometric, atoms),
        outputs(geometric, Atoms(atoms.numbers, -atoms.positions @ ROTATION.T)),
    )
    assert_same(before, after)
    if "tensor" in before:
        turned = turn_tensor(torch.tensor(before["tensor"]), torch.tensor(ROTATION[None]).float())
        np.testing.assert_allclose(after["tensor"], turned, atol=3e-3 * turned.max())


def test_translation(model):
    atoms = molecule("CH3CONH2")
    assert_same(
        outputs(model, atoms),
        outputs(model, Atoms(atoms.numbers, atoms.positions + np.array([900, -3.3, 0.1]))),
    )


def test_permutation(model):
    atoms = molecule("CH3CONH2")
    assert_same(
        outputs(model, atoms), outputs(model, atoms[np.random.default_rng(0).permutation(9)])
    )


def test_batch_equals_single(model):
    molecules = [molecule("C6H6"), Atoms("C"), molecule("CH3OH")]
    features = [model.featuriser(with_blobs(atoms)) for atoms in molecules]
    together = model.run(features)
    for row, single in enumerate(features):
        assert_same(
            {name: values[[row]] for name, values in together.items()}, model.run([single]), 1e-3
        )


def test_smooth_cutoff(geometric, spatial):
    def with_neighbour(distance):
        return Atoms("N2N2", [[-1.1, 0, 0], [0, 0, 0], [distance, 0, 0], [distance + 1.1, 0, 0]])

    cutoff = geometric.featuriser.representation.cutoff
    assert_same(
        *(outputs(geometric, with_neighbour(cutoff + step)) for step in (-1e-4, 1e-4)), 1e-3
    )


def test_a_lone_atom(model):
    carbon, oxygen = outputs(model, Atoms("C")), outputs(model, Atoms("O"))
    assert all(np.isfinite(values).all() for values in carbon.values())
    names = ("scalars", "spectrum_std")  # a model may have no scalars, or no band for an atom
    assert any(not np.allclose(carbon[name], oxygen[name], atol=0) for name in names)


def test_geometry_matters(model, spatial):
    atoms = molecule("CH3OH")
    stretched = Atoms(atoms.numbers, atoms.positions * 1.1)
    assert (
        np.abs(outputs(model, atoms)["spectrum"] - outputs(model, stretched)["spectrum"]).max()
        > 1e-3
    )


def test_save_and_load(model, tmp_path):
    model.save(tmp_path / "a.specml")
    atoms = molecule("CH3OH")
    assert_same(outputs(model, atoms), outputs(specml.load(tmp_path / "a.specml"), atoms), 1e-7)
    assert "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD" not in os.environ


def test_mixed_precision_and_checkpointing(model, tiny):
    from specml.nn.layers import Blocks

    batch = model.featuriser.representation.collate(
        [model.featuriser(sample) for sample in tiny[:2]]
    )
    batch = {name: torch.from_numpy(array) for name, array in batch.items()}
    blocks = [module for module in model.network.modules() if isinstance(module, Blocks)]

    def gradient(recompute, precision):
        for block in blocks:
            block.recompute = recompute
        torch.manual_seed(0)
        with torch.autocast("cpu", precision, enabled=precision is not None):
            spectrum = model.network.train()(batch)["spectrum"]
        assert spectrum.dtype == torch.float32
        weights = list(model.network.encoder.parameters())
        found = torch.autograd.grad(spectrum[:, 500:700].log().mean(), weights, allow_unused=True)
        return torch.cat([g.flatten() for g in found if g is not None])

    plain = gradient(False, None)
    torch.testing.assert_close(gradient(True, None), plain)
    assert torch.cosine_similarity(gradient(False, torch.float16), plain, 0) > 0.9
    assert torch.cosine_similarity(gradient(True, torch.bfloat16), plain, 0) > 0.9


@pytest.mark.parametrize("name", specml.list_models())
def test_shipped_networks_stay_within_float16(name, tiny):
    """Trained weights give far larger activations than fresh ones."""
    model, box = specml.load(name), Path(__file__).parents[2] / "examples/water.extxyz"
    inputs = ["c1ccc2ccccc2c1", "CC(=O)Nc1ccc(O)cc1", "CCCCCCCCCCCCO", *tiny[:8]]
    if model.featuriser.representation.needs_density:
        inputs = tiny[:8]
    inputs = box if model.targets.scope == "site" else inputs
    exact = model.predict(inputs, workers=1)
    with torch.autocast("cpu", torch.float16):
        half = model.predict(inputs, workers=1)
    assert half.status.count("error") == exact.status.count("error") < len(exact)
    for key in {"spectrum", "scalars"} & set(model.targets.shapes):
        a, b = exact.arrays[key], half.arrays[key]
        assert np.nansum(np.abs(a - b)) <= 0.03 * np.nansum(np.abs(a)), key


def test_a_corrected_baseline_may_pass_the_largest_float16():
    with torch.autocast("cpu", torch.float16):
        corrected = Correction(60)(torch.zeros(1, 60), torch.full((1, 60), 1e5))
    assert corrected[0, 30].item() == pytest.approx(1e5, 1e-3)
