"""Each lesson passes its own checks with its defaults, and agrees with NumPy or SciPy."""

import numpy as np
import scipy.cluster.vq
import scipy.linalg
import scipy.sparse.linalg
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal


def lesson(sdlc, name):
    return sdlc.root / "examples" / f"{name}.cpp"


def test_first_steps(sdlc, target):
    out = sdlc.run(lesson(sdlc, "01_first_steps"))
    assert_array_equal(out["table"], np.outer([1, 3, 5, 7, 9], np.arange(5)))
    assert_array_equal(out["shifted"], [0, 0, 1, 2, 3])


def test_a_failed_check_names_its_line(sdlc, target):
    source = lesson(sdlc, "01_first_steps")
    line = next(k for k, text in enumerate(source.read_text().splitlines(), 1) if "require(n >= 2" in text)
    assert f"01_first_steps.cpp:{line}: n must be at least 2" in sdlc.fail(source, {"n": 1})


def test_loops_and_branches(sdlc, target):
    out = sdlc.run(lesson(sdlc, "02_loops_and_branches"))
    path = [27]
    while path[-1] != 1:
        path.append(3 * path[-1] + 1 if path[-1] % 2 else path[-1] // 2)
    assert_array_equal(out["path"], path)
    assert_allclose(out["roots"], np.sqrt(path), rtol=1e-14)


def test_gmres(sdlc, target):
    out = sdlc.run(lesson(sdlc, "03_gmres"))
    assert_array_equal(out["A"].toarray(), 2.6 * np.eye(500) - 1.5 * np.eye(500, k=-1) - np.eye(500, k=1))
    cycles = []
    x, failed = scipy.sparse.linalg.gmres(
        out["A"], out["b"], rtol=1e-10, restart=20, callback=cycles.append, callback_type="x"
    )
    assert not failed
    assert_allclose(out["x"], x, atol=1e-8)
    assert out["cycles"] > 1
    assert abs(out["cycles"] - len(cycles)) <= 1


def test_lanczos(sdlc, target):
    out = sdlc.run(lesson(sdlc, "04_lanczos"))
    energies, states = scipy.linalg.eigh_tridiagonal(2 + out["potential"], -np.ones(399))
    assert_allclose(out["energies"], energies[:3], rtol=1e-10)
    assert_allclose(abs(out["states"]), abs(states[:, :3]), atol=1e-7)


def test_kmeans(sdlc, target):
    out = sdlc.run(lesson(sdlc, "05_kmeans"))
    centres, labels = scipy.cluster.vq.kmeans2(out["X"], out["start"], minit="matrix")
    assert_array_equal(out["labels"], labels)
    assert_allclose(out["centres"], centres, atol=1e-11)


def test_mlp(sdlc, target):
    out = sdlc.run(lesson(sdlc, "06_mlp"))
    X, wanted = out["X"].astype(float), np.eye(2)[out["labels"]]
    W1, b1, W2, b2 = out["start"].astype(float), np.zeros(16), np.zeros((16, 2)), np.zeros(2)
    losses = []
    for _ in range(1000):
        features = np.tanh(X @ W1 + b1)
        log_p = scipy.special.log_softmax(features @ W2 + b2, axis=1)
        losses.append(-np.mean(np.sum(wanted * log_p, axis=1)))
        slope = (np.exp(log_p) - wanted) / len(X)
        inner = slope @ W2.T * (1 - features**2)
        W2, b2 = W2 - 0.5 * features.T @ slope, b2 - 0.5 * slope.sum(0)
        W1, b1 = W1 - 0.5 * X.T @ inner, b1 - 0.5 * inner.sum(0)
    assert out["losses"].dtype == np.float32
    assert_allclose(out["losses"], losses, rtol=1e-3)
