import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance

from specml.nn.distances import compare, loss, shape_loss

TRUTH = {
    "kl": lambda q, p: stats.entropy(p, q),
    "js": lambda q, p: distance.jensenshannon(p, q) ** 2,
    "mae": lambda q, p: distance.cityblock(p, q) / len(p),
    "mse": lambda q, p: distance.sqeuclidean(p, q) / len(p),
    "cosine": lambda q, p: 1 - distance.cosine(p, q),
    "pearson": lambda q, p: stats.pearsonr(p, q)[0],
    "wasserstein": lambda q, p: stats.wasserstein_distance(range(len(p)), range(len(p)), p, q),
    "hellinger": lambda q, p: distance.euclidean(p**0.5, q**0.5) / 2**0.5,
    "squared-hellinger": lambda q, p: 1 - np.sqrt(p * q).sum(),
    "tvd": lambda q, p: 1 - np.minimum(p, q).sum(),
    "phi": lambda q, p: 100 - 100 * distance.cityblock(p, q),
    "sid": lambda q, p: stats.entropy(p, q) + stats.entropy(q, p),
    "sis": lambda q, p: 1 / (1 + stats.entropy(p, q) + stats.entropy(q, p)),
}


@pytest.mark.parametrize("name", TRUTH)
@given(seed=st.integers(0, 10**6), known=st.integers(5, 50), scale=st.sampled_from([1e-22, 1, 1e5]))
def test_agrees_with_scipy_under_a_mask(name, seed, known, scale):
    q, p = np.random.default_rng(seed).uniform(0.01, 1, (2, 50))
    expected = TRUTH[name](q[:known] / q[:known].sum(), p[:known] / p[:known].sum())
    p[known:] = np.nan
    assert compare(name, torch.tensor(q), torch.tensor(p * scale)).item() == pytest.approx(
        expected, 1e-3, 1e-6
    )


@pytest.mark.parametrize("name", TRUTH)
def test_losses_vanish_at_the_truth_with_finite_gradients(name):
    p = torch.tensor([0, 1, 3, torch.nan])
    q = torch.tensor([0.0, 2, 6, 9], requires_grad=True)
    value = loss(name, q, p)
    value.backward()
    assert abs(value.item()) < 2e-6 and q.grad.isfinite().all() and q.grad[3] == 0


def test_regions_are_normalised_apart_and_an_empty_one_is_skipped():
    p = torch.tensor([[1.0, 3, 5, 5], [1, 3, 0, 0]])
    q = torch.tensor([[2.0, 2, 5, 5], [2, 2, 0, 0]], requires_grad=True)
    values = shape_loss("tvd", q, p, [2])
    values.sum().backward()
    assert values.tolist() == pytest.approx([0.25, 0.25]) and q.grad.isfinite().all()
