"""The unnumbered examples against NumPy, SciPy and scikit-learn."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
import scipy.special
from numpy.testing import assert_allclose
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import Lasso

LIBSVM = ["a9a", "abalone_scale", "agaricus_train", "heart_scale", "leukemia_train", "reuters_acq_train", "w8a"]


def example(sdlc, name):
    return sdlc.root / "examples" / f"{name}.cpp"


@pytest.mark.parametrize("shape", [(1, 1), (1009, 37)])
def test_logistic(sdlc, target, shape):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal(shape), rng.integers(0, 2, shape[0]).astype(float)
    w = np.zeros(shape[1])
    for _ in range(20):
        w += 1e-3 * X.T @ (y - scipy.special.expit(X @ w))
    out = sdlc.run(example(sdlc, "logistic"), {"X": X, "y": y, "rate": 1e-3, "steps": 20})
    assert_allclose(out["w"], w, atol=1e-13)


@pytest.mark.parametrize(("shape", "steps"), [((2, 5), 3), ((3, 3), 0), ((131, 257), 7)])
def test_heat(sdlc, target, shape, steps):
    u = np.random.default_rng(0).random(shape)
    out = sdlc.run(example(sdlc, "heat"), {"u": u, "steps": steps})
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    assert_allclose(out["u"], u, rtol=1e-14)


@pytest.mark.parametrize("kernel", ["cg_sparse", "cg_dense", "cg_stencil"])
def test_generic_cg(sdlc, target, kernel):
    b = np.random.default_rng(0).standard_normal((5, 7, 19))
    A = -scipy.sparse.linalg.LaplacianNd(b.shape, boundary_conditions="dirichlet").tosparse().astype(float).tocsr()
    iterates = []
    x, failed = scipy.sparse.linalg.cg(A, b.ravel(), rtol=1e-8, callback=iterates.append)
    assert not failed
    inputs = {
        "cg_sparse": {"A": A, "b": b.ravel()},
        "cg_dense": {"A": A.toarray(), "b": b.ravel()},
        "cg_stencil": {"b": b},
    }[kernel]
    out = sdlc.run(example(sdlc, "generic_cg"), inputs, kernel=kernel)
    assert out["x"].shape == inputs["b"].shape
    assert_allclose(out["x"].ravel(), x, atol=1e-7)
    assert abs(out["iterations"] - len(iterates)) <= 1


def test_lasso_reaches_the_minimum(sdlc, target):
    rng = np.random.default_rng(0)
    A = rng.standard_normal((101, 13))
    b = A[:, :3].sum(1) + rng.standard_normal(101)
    inputs = {"A": A, "b": b, "lambda": 20.0, "block": 3, "steps": 2000, "seed": 1}
    best = Lasso(alpha=20.0 / 101, fit_intercept=False, tol=1e-14).fit(A, b).coef_
    assert 0 < np.count_nonzero(best) < 13
    assert_allclose(sdlc.run(example(sdlc, "lasso"), inputs)["x"], best, atol=1e-9)


BLOCKS = """
auto blocks(Index n, Index block, Index steps, Index seed) {
  Random rng(seed);
  Matrix<int64_t> J = zeros<int64_t>(steps, block);
  for (auto i : range(steps))
    J(i) = rng.choice(n, block);
  return J;
}
SDLC_EXPORT(blocks, inputs("n", "block", "steps", "seed"), outputs("J"));
"""


@pytest.mark.parametrize("name", LIBSVM)
def test_lasso_on_libsvm_files(sdlc, target, data, name):
    """Replays the same blocks of coordinates in NumPy."""
    path = data / "libsvm" / f"{name}.gz"
    A, b = load_svmlight_file(str(path), zero_based=False)
    A = A.tocsc()
    weight = 1e-3 * abs(A.T @ b).max()
    draws = {"block": 4, "steps": 30, "seed": 7}
    x, r = np.zeros(A.shape[1]), b.copy()
    for J in sdlc.run(BLOCKS, {"n": A.shape[1], **draws}, target="interp")["J"]:
        AJ = A[:, J].toarray()
        step = 1 / np.sum(AJ**2) if AJ.any() else 0
        z = x[J] + step * AJ.T @ r
        delta = np.sign(z) * np.maximum(abs(z) - step * weight, 0) - x[J]
        x[J] += delta
        r -= AJ @ delta
    assert x.any()
    out = sdlc.run(example(sdlc, "lasso"), {"A,b": path, "lambda": float(weight), **draws})
    assert_allclose(out["x"], x, atol=1e-10 * abs(x).max())
