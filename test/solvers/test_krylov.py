"""cg, minres, bicgstab, gmres and lsqr: against SciPy on real files, and on what must make them stop."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

SQUARE = ["cg", "minres", "bicgstab", "gmres"]
CONVERGED, ITERATION_LIMIT, NOT_FINITE, INDEFINITE, SINGULAR, BREAKDOWN, STAGNATED, NOT_SYMMETRIC = range(8)
ONE_THREAD = ["--threads", 1]


def solve(sdlc, name, options=(), **inputs):
    return sdlc.attempt(Path(name), inputs, options=[*ONE_THREAD, *options])


def residual(matrix, b, x):
    scale = np.abs(b).max()
    return np.linalg.norm((b - matrix @ x) / scale) / np.linalg.norm(b / scale)


def assert_solves(results, matrix, b, tol):
    assert results["status"] == CONVERGED
    assert results["residual"] <= tol
    assert residual(matrix, b, results["x"]) == pytest.approx(results["residual"], rel=0.05, abs=tol / 100)


def assert_stops(process, status, words):
    assert process.returncode == 1
    assert process.outputs["status"] == status, process.stderr
    assert "not converged" in process.stderr
    assert words in process.stderr


def laplacian(n, ends=2.0):
    diagonal = np.r_[ends, np.full(n - 2, 2.0), ends]
    return scipy.sparse.diags_array([-np.ones(n - 1), diagonal, -np.ones(n - 1)], offsets=[-1, 0, 1]).tocsr()


def noise(*shape):
    return np.random.default_rng(1).standard_normal(shape)


def read(data, name):
    path = data / "sparse" / f"{name}.mtx.gz"
    return path, scipy.io.mmread(path, spmatrix=False)


@pytest.mark.parametrize(
    ("name", "file"), [("cg", "mesh3e1"), ("minres", "fv1"), ("bicgstab", "fv1"), ("gmres", "mesh3e1")]
)
def test_real_systems_agree_with_scipy(sdlc, data, place, name, file):
    path, matrix = read(data, "mesh3e1" if "target" in place else file)  # The simulators are slow.
    b = noise(matrix.shape[0])
    results = sdlc.run(Path(name), {"A": path, "b": b, "tol": 1e-10}, options=ONE_THREAD, **place)
    assert_solves(results, matrix, b, 1e-10)
    np.testing.assert_allclose(results["x"], scipy.sparse.linalg.spsolve(matrix.tocsc(), b), atol=1e-8)
    steps = []
    extra = {"restart": 30, "callback_type": "pr_norm"} if name == "gmres" else {}
    peer = scipy.sparse.linalg.cg if name == "minres" else getattr(scipy.sparse.linalg, name)
    peer(matrix, b, rtol=1e-10, callback=steps.append, **extra)
    assert abs(results["iterations"] - len(steps)) <= 2


def test_lsqr_gives_the_published_norms(sdlc, data, place):
    for file, length in [("well1850", 16184.10251), ("illc1850", 16200.64368)][: 1 if place else 2]:
        (path, matrix), (right, b) = read(data, file), read(data, f"{file}_b")
        x = sdlc.run(Path("lsqr"), {"A": path, "b": right, "tol": 1e-12}, options=ONE_THREAD, **place)["x"]
        assert np.linalg.norm(x) == pytest.approx(length, rel=1e-9)
        assert np.linalg.norm(b.ravel() - matrix @ x) == pytest.approx(1.278139346, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "file", "preconditioner", "most"),
    [
        ("cg", "1138_bus", "chebyshev", 350),
        ("minres", "1138_bus", "jacobi", 1150),
        ("bicgstab", "watt_2", "jacobi", 1000),
        ("gmres", "watt_2", "chebyshev", 300),
    ],
)
def test_preconditioner_guess_and_shift(sdlc, data, name, file, preconditioner, most):
    path, matrix = read(data, file)
    shift = -1e-10
    matrix = matrix - shift * scipy.sparse.eye_array(matrix.shape[0])
    b = matrix @ noise(matrix.shape[0])
    given = {"A": path, "b": b, "preconditioner": preconditioner, "shift": shift, "tol": 1e-11}
    first = solve(sdlc, name, **given, x0=np.ones(b.size)).outputs
    assert_solves(first, matrix, b, 1e-11)
    assert first["iterations"] <= most
    again = solve(sdlc, name, **given, x0=first["x"]).outputs
    assert again["iterations"] == 0
    np.testing.assert_array_equal(again["x"], first["x"])
    assert not solve(sdlc, name, **given | {"b": 0 * b}, x0=first["x"]).outputs["x"].any()


@pytest.mark.parametrize("name", [*SQUARE, "lsqr"])
def test_edge_cases(sdlc, name):
    matrix, b = laplacian(24), noise(24)
    zero = solve(sdlc, name, A=matrix, b=0 * b)
    assert (zero.returncode, zero.outputs["iterations"], zero.outputs["residual"]) == (0, 0, 0)
    assert not zero.outputs["x"].any()
    for scale in (1e-250, 1e250):
        assert_solves(solve(sdlc, name, A=matrix, b=scale * b).outputs, matrix, scale * b, 1e-8)
    identity = scipy.sparse.eye_array(24, format="csr")
    assert_solves(solve(sdlc, name, A=identity, b=b).outputs, identity, b, 1e-8)

    limited = solve(sdlc, name, A=matrix, b=b, maxit=5)
    assert_stops(limited, ITERATION_LIMIT, "maxit")
    assert limited.outputs["residual"] == pytest.approx(residual(matrix, b, limited.outputs["x"]))
    fixed = solve(sdlc, name, A=matrix, b=b, maxit=5, tol=0)
    assert (fixed.returncode, fixed.stderr, fixed.outputs["iterations"]) == (0, "", 5)
    np.testing.assert_array_equal(fixed.outputs["x"], limited.outputs["x"])

    poisoned = matrix.copy()
    poisoned.data[7] = np.nan
    for inputs in ({"A": poisoned, "b": b}, {"A": poisoned, "b": 0 * b}, {"A": matrix, "b": np.r_[np.inf, b[1:]]}):
        assert_stops(solve(sdlc, name, **inputs, tol=0), NOT_FINITE, "NaN")
    assert "A has 24 rows but b has 23" in sdlc.fail(Path(name), {"A": matrix, "b": b[1:]})
    assert "negative" in sdlc.fail(Path(name), {"A": matrix, "b": b, "tol": -1})


@pytest.mark.parametrize("name", [*SQUARE, "lsqr"])
def test_singular_systems(sdlc, name):
    matrix, b = laplacian(24, ends=1.0), noise(24)
    assert_solves(solve(sdlc, name, A=matrix, b=b - b.mean()).outputs, matrix, b - b.mean(), 1e-8)
    inconsistent = solve(sdlc, name, A=matrix, b=b)
    assert_stops(inconsistent, SINGULAR, "singular")
    assert inconsistent.outputs["residual"] <= 1
    assert_stops(solve(sdlc, name, A=0 * matrix, b=b), SINGULAR, "singular")


@pytest.mark.parametrize("name", [*SQUARE, "lsqr"])
def test_a_drifting_recurrence_is_not_believed(sdlc, name):
    matrix, b = laplacian(28), noise(28)
    process = solve(sdlc, name, A=matrix, b=b, tol=1e-18)
    assert_stops(process, STAGNATED, "stagnated")
    assert 1e-18 < process.outputs["residual"] < 1e-12
    assert process.outputs["iterations"] < 1000


def test_what_each_method_needs_of_its_matrix(sdlc):
    indefinite, b = (laplacian(24) - 0.9 * scipy.sparse.eye_array(24)).tocsr(), noise(24)
    assert_stops(solve(sdlc, "cg", A=indefinite, b=b), INDEFINITE, "indefinite")
    assert_solves(solve(sdlc, "minres", A=indefinite, b=b).outputs, indefinite, b, 1e-8)
    lopsided = (laplacian(24) + scipy.sparse.eye_array(24, k=1) / 2).tocsr()
    assert_stops(solve(sdlc, "cg", A=lopsided, b=b, maxit=200), NOT_SYMMETRIC, "not symmetric")
    rotation = scipy.sparse.csr_array(np.roll(np.eye(24), 1, axis=0))
    first = np.eye(24)[0]
    assert_stops(solve(sdlc, "bicgstab", A=rotation, b=first), BREAKDOWN, "broke down")
    assert_stops(solve(sdlc, "gmres", A=rotation, b=first, restart=5), STAGNATED, "stagnated")
    assert_solves(solve(sdlc, "gmres", A=rotation, b=first, restart=10**15).outputs, rotation, first, 1e-8)
    assert "use lsqr" in sdlc.fail(Path("cg"), {"A": lopsided[:, 1:], "b": b})


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
def test_lsqr_with_damping_and_deficient_rank(sdlc, shape):
    matrix, b = noise(*shape), noise(shape[0] + 1)[1:]
    matrix[:, 3], matrix[:, 5], matrix[2] = 0, matrix[:, 4], matrix[1]
    shortest = solve(sdlc, "lsqr", A=matrix, b=b, tol=1e-12)
    assert shortest.returncode == 0, shortest.stderr
    np.testing.assert_allclose(shortest.outputs["x"], np.linalg.pinv(matrix) @ b, atol=1e-10)
    damped = solve(sdlc, "lsqr", A=matrix, b=b, damp=0.7, tol=1e-12)
    assert damped.returncode == 0, damped.stderr
    np.testing.assert_allclose(
        damped.outputs["x"], scipy.sparse.linalg.lsqr(matrix, b, 0.7, 1e-14, 1e-14)[0], atol=1e-10
    )


def test_rounding_does_not_excuse_an_unfinished_lsqr(sdlc, data):
    matrix, b = (read(data, name)[1].astype(np.float32) for name in ("illc1850", "illc1850_b"))
    assert_stops(solve(sdlc, "lsqr", A=matrix, b=b, maxit=700), ITERATION_LIMIT, "maxit")
    finished = solve(sdlc, "lsqr", A=matrix, b=b).outputs
    assert (finished["status"], finished["x"].dtype) == (CONVERGED, np.float32)
    assert np.linalg.norm(finished["x"]) == pytest.approx(16200.64368, rel=1e-3)


@pytest.mark.parametrize("name", ["cg", "minres", "bicgstab", "lsqr"])
def test_s_step_forms(sdlc, name):
    matrix, b = (laplacian(300) + 0.05 * scipy.sparse.eye_array(300)).tocsr(), noise(300)
    process = sdlc.attempt(Path(name), {"A": matrix, "b": b}, ranks=3, options=["--s-step", 4])
    assert_solves(process.outputs, matrix, b, 1e-8)
    assert process.stats["accepted_steps"] >= 0.8 * process.outputs["iterations"]


MATRIX_FREE = """
#include <sdlc/sdlc.h>
#include <sdlc/solvers.h>
using namespace sdlc;
auto poisson(Matrix<float> b) {
  auto A = [](Matrix<float> p) {
    auto u = pad(p, 1);
    auto mid = slice(1, -1), lo = slice(0, -2), hi = slice(2, end);
    return 4 * p - u(lo, mid) - u(hi, mid) - u(mid, lo) - u(mid, hi);
  };
  auto flat = [&](Vector<float> x) { return ravel(A(reshape(x, b.shape()))); };
  auto least = solvers::lsqr(solvers::LinearOperator{flat, flat, b.size(), b.size()}, ravel(b));
  return stack({solvers::cg(A, b, {}, solvers::chebyshev(A, full_like(b, 4))).x, solvers::minres(A, b).x,
                solvers::bicgstab(A, b).x, solvers::gmres(A, b, {.restart = 8}).x, reshape(least.x, b.shape())});
}
SDLC_EXPORT(poisson, inputs("b"), outputs("x"));
"""


def test_templates_take_lambdas_on_float_grids(sdlc):
    b = noise(5, 4).astype(np.float32)
    x = sdlc.run(MATRIX_FREE, {"b": b}, target="interp")["x"]
    expected = scipy.sparse.linalg.spsolve(scipy.sparse.kronsum(laplacian(4), laplacian(5)).tocsc(), b.ravel())
    assert x.dtype == np.float32
    np.testing.assert_allclose(x.reshape(5, -1), np.tile(expected, (5, 1)), atol=5e-5)
