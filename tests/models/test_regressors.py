from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import gaussian_process, kernel_ridge, svm
from sklearn.metrics import pairwise

import specml
from specml.errors import InputError
from specml.models import kernels
from specml.models.references import references
from specml.models.regressors.krr import KernelRidge, leave_one_out
from specml.models.selection import select
from specml.recipes import REGRESSORS
from specml.recipes.schema import Part

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(300, 4)), RNG.normal(size=(9, 4))
Y = np.column_stack([np.sin(X[:, 0]) + X[:, 1], X[:, 2] ** 2]) + RNG.normal(0, 0.1, (300, 2))


def test_kernels_in_blocks_agree_with_scikit_learn():
    for name, other in [
        ("laplacian", pairwise.laplacian_kernel(X, gamma=1 / 3)),
        ("gaussian", pairwise.rbf_kernel(X, gamma=1 / 18)),
        ("matern", gaussian_process.kernels.Matern(3)(X)),
    ]:
        np.testing.assert_allclose(kernels.matrix(name, X, X, 3), other, atol=1e-7)
    bits = (X > 0) | (np.arange(4) == 0)
    jaccard = 1 - pairwise.pairwise_distances(bits, metric="jaccard")
    np.testing.assert_allclose(kernels.matrix("tanimoto", bits, bits, 1), jaccard)
    assert kernels.matrix("laplacian", X, X, kernels.width("laplacian", X)).min() == pytest.approx(
        0.5
    )


def test_fchl_gives_the_authors_kernel(shared):
    from itertools import islice

    from specml.io.reader import stream
    from specml.representations.qml import Fchl

    x = np.array(
        [
            Fchl()(s)["vector"]
            for s in islice(stream(shared / "data/bigqm7w/structures.extxyz.xz"), 4)
        ]
    )
    np.testing.assert_allclose(
        kernels.matrix("fchl", x[:1], x, 5)[0], [1, 0.53794, 0.83909, 0.71269], 2e-5
    )


@given(st.integers(0, 19), st.floats(1e-3, 1))
def test_closed_form_leave_one_out_equals_refitting(row, regularisation):
    gram, others = pairwise.rbf_kernel(X[:20]), np.arange(20) != row
    ridge = kernel_ridge.KernelRidge(regularisation, kernel="precomputed")
    refitted = ridge.fit(gram[others][:, others], Y[:20][others]).predict(gram[[row]][:, others])[0]
    np.testing.assert_allclose(
        leave_one_out(gram, Y[:20], [regularisation])[0, row], Y[row] - refitted, atol=1e-5
    )


def test_a_masked_target_is_fitted_on_the_rest():
    ridge, masked = KernelRidge("gaussian", 2.0, 0.01, centre=False), Y.copy()
    masked[::3, 1] = np.nan
    found = ridge.predict(ridge.fit(X, masked), NEW)[0]
    for column, values in enumerate(masked.T):
        other = kernel_ridge.KernelRidge(0.01, kernel="rbf", gamma=1 / 8)
        other.fit(X[~np.isnan(values)], values[~np.isnan(values)])
        np.testing.assert_allclose(found[:, column], other.predict(NEW), atol=1e-8)


@pytest.mark.parametrize("name", ["decision-tree", "random-forest", "xgboost", "svr", "gpr"])
def test_saved_arrays_predict_as_the_library_does(name):
    own = REGRESSORS.build(Part(name=name))
    x, y = X[:80].astype("f4"), Y[:80, 0]
    fitted, points = own.fit(x, y[:, None]), np.vstack([NEW, x]).astype("f4")
    values, stds = own.predict(fitted, points)
    if name == "gpr":
        parts = gaussian_process.kernels
        kernel = fitted["0_amplitude"].item() * parts.Matern(
            fitted["0_sigma"].item()
        ) + parts.WhiteKernel(fitted["0_noise"].item())
        library = gaussian_process.GaussianProcessRegressor(kernel, optimizer=None).fit(x, y)
        np.testing.assert_allclose(stds[:, 0], library.predict(points, return_std=True)[1], 1e-4)
    else:
        library = (
            svm.SVR(C=5, epsilon=0.05, gamma=0.5 / x.var(0).sum())
            if name == "svr"
            else own.estimator()
        ).fit(x, y)
    np.testing.assert_allclose(values[:, 0], library.predict(points), atol=2e-3)


def test_selection_drops_copies_and_prefers_what_is_new():
    a, b, noise = X.T[:3]
    x = np.column_stack([noise, a, a + 0.01 * noise, a + 0.6 * X[:, 3], b])
    assert set(select((x - x.mean(0)) / x.std(0), (2 * a + b)[:, None], 0.9, 2)) in ({1, 4}, {2, 4})


@pytest.mark.parametrize("recipe", ["krr", "krr-slatm", "krr-fchl"])
def test_a_kernel_model_is_one_file_of_positive_spectra(tiny, tmp_path, recipe):
    model = specml.train(tiny[:20], recipe, out=tmp_path / "run")
    found = specml.load(tmp_path / "run").predict(tiny[:24])
    good = np.array(found.status) != "error"
    np.testing.assert_array_equal(found.spectrum.values, model.predict(tiny[:24]).spectrum.values)
    assert recipe != "krr" or found.spectrum.values[good].min() >= 0
    scores = specml.evaluate(model, tiny[:20])
    assert scores["pearson"] > scores["baseline"]["pearson"]


def test_a_kernel_too_large_for_memory_is_refused_at_once():
    with pytest.raises(InputError, match=r"needs 8,0\d\d\.\d GB.*use a network"):
        KernelRidge().check(10**6, 2048)


@pytest.mark.parametrize("recipe", ["krr", "schnet"])
def test_delta_learning_keeps_what_the_baseline_knows(small, recipe):
    rng, samples = np.random.default_rng(0), []
    for sample in small[:60]:
        secret, spectrum = rng.normal(), sample.sticks.broaden()
        columns = {"cheap": str(secret), "dear": str(secret + 0.1 * sample.known.heavy_atoms)}
        samples.append(
            replace(
                sample, columns=columns, baseline=replace(spectrum, values=0.8 * spectrum.values)
            )
        )
    data, settings = (
        specml.Dataset(samples),
        {"target.baselines": {"dear": "cheap"}, "epochs": 5, "batch_size": 8},
    )
    model = specml.train(data[:50], recipe, settings=settings)
    scores = specml.evaluate(model, data[50:])
    assert scores["dear_mae"] < min(0.2, scores["baseline"]["dear_mae"])
    assert scores["pearson"] > 0.985
    assert "the column cheap" in model.predict("CCO").messages[0]


@pytest.mark.parametrize("bins", [1, 8])
def test_binned_strengths_keep_their_total(tiny, bins):
    grid = {"start": 0.46875, "step": 0.9375, "count": 128, "unit": "nm"}
    model = specml.train(tiny, "krr", settings={"target.grid": grid, "target.bins": bins})
    sticks = tiny[0].sticks
    assert model.targets.grid.edges[[0, -1]] == pytest.approx([0, 120])
    assert references(model.targets, tiny[0])["spectrum"].sum() == pytest.approx(
        sticks.strengths[45.5634 / sticks.positions <= 120].sum(), 1e-5
    )
    assert (specml.evaluate(model, tiny)["phi"] == 100) == (bins == 1)
