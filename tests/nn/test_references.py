"""Our networks against other implementations and published counts."""

import numpy as np
import pytest
import torch
from ase.build import molecule
from pyscf import dft, gto
from torch_geometric.nn.models import dimenet, schnet

import specml
from specml.nn import layers, rotation
from specml.nn.electronic import response
from specml.nn.electronic.basis import EXPONENTS, WELLS, Basis
from specml.nn.encoders import Inputs
from specml.nn.encoders.dimenet import DimeNetPlusPlus, _triplets
from specml.nn.encoders.schnet import SchNet
from specml.recipes import ENCODERS, HEADS, REPRESENTATIONS
from specml.representations.geometry import Geometry
from specml.spectra import Sticks
from specml.spectra.grid import ELECTRONIC_GRID
from specml.spectra.sticks import ELECTRONIC_LINE
from specml.targets import SpectrumTarget, Targets

INPUTS = Inputs({"cutoff": 5.0}, [1, 6, 8])


@pytest.fixture
def batch():
    torch.manual_seed(0)
    arrays = Geometry().collate([Geometry()(specml.read(molecule("CH3CH2OH"))[0])])
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def test_schnet_equals_pygs_block(batch):
    ours, theirs = SchNet(INPUTS, 32, 1, 50), schnet.InteractionBlock(32, 50, 32, 5.0)
    block = ours.blocks[0]
    theirs.mlp[0], theirs.conv.lin1, theirs.conv.lin2, theirs.lin = (
        ours.filters.first,
        block.send,
        block.receive,
        block.out,
    )
    theirs.mlp[2].weight.data = ours.filters.second[0].T
    edges = torch.stack(layers.both_ways(batch["pairs"]))
    distances = batch["positions"][edges].diff(dim=0)[0].norm(dim=1)
    x = ours.embedding(batch["numbers"])
    expected = ours.out(
        x + theirs(x, edges, distances, schnet.GaussianSmearing(0, 5, 50)(distances))
    )
    torch.testing.assert_close(ours.atoms(batch), expected, atol=3e-3, rtol=0)
    weights = [ours.filters.first.weight, block.send.weight]
    gradients = [torch.autograd.grad(y.sum(), weights) for y in (ours.atoms(batch), expected)]
    for found, wanted in zip(*gradients, strict=True):
        torch.testing.assert_close(found, wanted, atol=0.05 * wanted.abs().max(), rtol=0)


def test_dimenet_basis_equals_pygs(batch):
    j, i = layers.both_ways(batch["pairs"])
    kj, ji = _triplets(j, i, 9)
    assert len(kj) == 9 * 8 * 7 and (i[kj] == j[ji]).all() and (j[kj] != i[ji]).all()
    distances, angles = torch.linspace(1, 4.9, len(i)), torch.rand(len(kj)) * 3
    ours = DimeNetPlusPlus(INPUTS, radial=2, spherical=3)._angular(distances, angles.cos(), kj)
    theirs = dimenet.SphericalBasisLayer(3, 2, 5.0)(distances, angles, kj)
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


def count(name, points):
    recipe = specml.load_recipe(name)
    with torch.device("meta"):
        options = REPRESENTATIONS.options(recipe.representation)
        encoder = ENCODERS.build(recipe.encoder, Inputs(options, []))
        head = HEADS.build(
            recipe.head,
            encoder,
            Targets(
                spectra=[
                    SpectrumTarget(points=range(points), unit="eV", tensor=recipe.target.tensor)
                ]
            ),
        )
        encoded = encoder({"density": torch.empty(1, *options["shape"])})
    assert encoded.shape == (1, encoder.width)
    return sum(p.numel() for part in (encoder, head) for p in part.parameters())


def test_parameter_counts_of_the_cnns():
    assert count("density-cnn-paper", 900) == 383_271_780
    assert count("density-cnn-paper", 2000) == 401_295_280
    assert count("density-cnn", 900) < 1_100_000


def test_gaussian_integrals_equal_pyscfs():
    rng, numbers = np.random.default_rng(0), [8, 1, 6]
    positions, depths = rng.normal(size=(3, 3)) * 1.5, rng.random((3, len(WELLS)))
    exponents = torch.tensor([EXPONENTS[z] for z in numbers], dtype=torch.float64)
    basis = Basis(exponents, torch.tensor(positions), torch.tensor(numbers) > 1)
    shells = {
        symbol: [[momentum, [e, 1.0]] for e in EXPONENTS[z] for momentum in range(1 + (z > 1))]
        for symbol, z in zip("OHC", numbers, strict=True)
    }
    mole = gto.M(
        atom=list(zip(numbers, positions, strict=True)), unit="bohr", spin=None, basis=shells
    )
    grids = dft.Grids(mole).build()
    values = mole.eval_gto("GTOval", grids.coords)
    squares = ((grids.coords[:, None] - positions) ** 2).sum(2)[..., None]
    potential = (depths * np.exp(-squares * np.array(WELLS))).sum((1, 2)) * grids.weights
    order = np.lexsort((basis.axis, basis.shell, basis.axis > 0, basis.atom))
    for ours, theirs in [
        (basis.overlap(), mole.intor("int1e_ovlp")),
        (basis.kinetic(), mole.intor("int1e_kin")),
        (basis.position(), mole.intor("int1e_r")),
        (basis.potential(torch.tensor(depths)), values.T * potential @ values),
    ]:
        np.testing.assert_allclose(ours.numpy()[..., order, :][..., order], theirs, atol=2e-5)


def test_response_equals_casidas_equation():
    rng = np.random.default_rng(0)
    gaps, vectors = rng.uniform(0.15, 0.4, 30), rng.normal(size=(response.CHANNELS, 30))
    vectors[3:] *= 0.02
    coupled = vectors[3:] * np.sqrt(gaps)
    squares, states = np.linalg.eigh(np.diag(gaps**2) + 4 * coupled.T @ coupled)
    dipoles = states.T @ (vectors[:3] * np.sqrt(gaps)).T * np.sqrt(2 / squares**0.5)[:, None]
    expected = Sticks.from_dipoles(squares**0.5, dipoles).broaden_tensor().values
    absorption = response.Absorption(ELECTRONIC_GRID.points, ELECTRONIC_LINE)
    binned = absorption.binned(torch.tensor(gaps).float(), torch.tensor(vectors).float())
    np.testing.assert_allclose(
        absorption(binned[None])[0, 0], expected, atol=0.015 * expected.max()
    )


def test_augmentation_turns_density_atoms_and_tensor_alike():
    torch.manual_seed(0)
    points = torch.stack(
        torch.meshgrid([torch.arange(n) - (n - 1) / 2 for n in (20, 22, 24)], indexing="ij"), -1
    )

    def example(direction):
        sticks = Sticks.from_dipoles(np.array([0.3]), direction[None].numpy())
        return {
            "positions": direction[None],
            "molecule": torch.tensor([0]),
            "density": torch.exp(-(points - direction).square().sum(-1) / 8)[None],
            "tensor": torch.tensor(sticks.broaden_tensor().values).float()[None],
        }

    direction, rotations = torch.tensor([3.0, 1, -2]), rotation.random_rotations(1)
    turned, expected = (
        rotation.turn(example(direction), rotations, 0),
        example(rotations[0] @ direction),
    )
    for name in ("positions", "density", "tensor"):
        torch.testing.assert_close(
            turned[name], expected[name], rtol=0, atol=0.03 * expected[name].abs().max()
        )
    torch.testing.assert_close(turned["spectrum"], turned["tensor"][:, 0])
