import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance

from specml.nn.distances import compare, loss

TRUTH = {
    "kl": lambda q, p: stats.entropy(p, q),
    "js": lambda q, p: distance.jensenshannon(p, q) ** 2,
    "mae": lambda q, p: distance.cityblock(p, q) / len(p),
    "mse": lambda q, p: distance.sqeuclidean(p, q) / len(p),
    "cosine": lambda q, p: 1 - distance.cosine(p, q),
    "pearson": lambda q, p: stats.pearsonr(p, q)[0],
    "wasserstein": lambda q, p: stats.wasserstein_distance(range(len(p)), range(len(p)), p, q),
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
    assert abs(value.item()) < 1e-6 and q.grad.isfinite().all() and q.grad[3] == 0
