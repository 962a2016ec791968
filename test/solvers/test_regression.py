"""Penalised least squares, logistic regression and kernel ridge. campaign_fitting.py has more places and methods."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso
from solvers import fitting
from solvers.fitting import assert_close, libsvm, solve

sparse = scipy.sparse.csr_array


def deficient(rows=60):
    """Of rank 4, with a zero column, a repeated one, and lengths from 0.001 to 1000."""
    rng = np.random.default_rng(0)
    a = rng.standard_normal((rows, 4)) * [1e-3, 1, 1, 1e3]
    return sparse(np.column_stack([a, np.zeros(rows), a[:, 1], a[:, 1] + a[:, 2]])), rng.standard_normal(rows)


@pytest.mark.parametrize("place", ["hip-sim"], indirect=True)
def test_elastic_net_on_a_device(sdlc, place):
    a, b = deficient()
    fitting.elastic_net(sdlc, a.toarray()[:, 1:3], b, **place)


@pytest.mark.parametrize("name", ["a9a", "w8a", "abalone_scale", "leukemia_train"])
def test_lasso_and_elastic_net_on_real_data(sdlc, data, name):
    a, b = libsvm(data, name)
    fitting.lasso(sdlc, a, b, 0.05)
    fitting.elastic_net(sdlc, a[:5000].toarray(), b[:5000], 0.05)


def test_the_reported_gap_is_the_true_one_when_steps_run_out(sdlc, data):
    a, b = libsvm(data, "reuters_acq_train")
    process = sdlc.attempt(Path("lasso"), {"A": a, "b": b, "lambda": 0.5, "maxit": 30})
    assert process.returncode == 1 and "maxit" in process.stderr
    out = process.outputs
    r = b - a @ out["x"]
    dual = r / max(1, np.abs(a.T @ r).max() / 0.5)
    assert_allclose(
        out["gap"], 1 - (dual @ b - dual @ dual / 2) / (r @ r / 2 + 0.5 * np.abs(out["x"]).sum()), rtol=1e-6
    )
    assert (out["iterations"], out["status"]) == (30, 1)


@pytest.mark.parametrize("name", ["heart_scale", "agaricus_train", "leukemia_train"])
def test_ridge_on_real_data(sdlc, data, name):
    fitting.ridge(sdlc, *libsvm(data, name))


@pytest.mark.parametrize(("name", "norm"), [("well1850", 16184.10251), ("illc1850", 16200.64368)])
def test_ridge_without_a_penalty_gives_the_published_norms(sdlc, data, name, norm):
    a, b = (data / "sparse" / f"{name}{suffix}.mtx.gz" for suffix in ("", "_b"))
    x = solve(sdlc, "ridge", {"A": a, "b": b, "lambda": 0})["x"]
    assert_allclose(np.linalg.norm(x), norm, rtol=1e-7)


def test_ridge_on_tall_dense_data_with_correlated_columns(sdlc):
    rng = np.random.default_rng(3)
    a, b = np.cumsum(rng.standard_normal((4000, 250)), axis=1), rng.standard_normal(4000)
    out = solve(sdlc, "ridge", {"A": a, "b": b, "lambda": 1})
    assert_close(out["x"], np.linalg.solve(a.T @ a + np.eye(250), a.T @ b), 1e-5)


def test_badly_scaled_data_needs_no_options(sdlc):
    a, b = load_breast_cancer(return_X_y=True)
    a, b = sparse(a), b.astype(float)
    fitting.ridge(sdlc, a, b, 1e-3)
    fitting.lasso(sdlc, a, b, 1e-4)
    fitting.sparse_group_lasso(sdlc, a, b, 1e-5)
    fitting.logistic(sdlc, a, b)


@pytest.mark.parametrize("name", ["ridge", "lasso"])
@pytest.mark.parametrize("rows", [1, 3, 60])
def test_deficient_rank_and_extreme_penalties(sdlc, name, rows):
    a, b = deficient(rows)
    fitted = a @ np.linalg.lstsq(a.toarray(), b)[0]
    for weight, expected in [(0, fitted), (1e-14, fitted), (1e30, 0 * b)]:
        x = solve(sdlc, name, {"A": a, "b": b, "lambda": weight})["x"]
        assert_allclose(a @ x, expected, atol=1e-7)
        assert x[4] == 0
    assert not solve(sdlc, name, {"A": a, "b": 0 * b, "lambda": 1})["x"].any()
    assert not solve(sdlc, name, {"A": sparse(a.shape), "b": b, "lambda": 1})["x"].any()


@pytest.mark.parametrize("name", ["heart_scale", "agaricus_train", "leukemia_train"])
def test_groups_on_real_data(sdlc, data, name):
    fitting.sparse_group_lasso(sdlc, *libsvm(data, name))


def test_large_groups_with_one_long_column_leave_room_for_others(sdlc):
    rng = np.random.default_rng(2)
    a = (rng.standard_normal((40, 600)) + 5) * 10 ** rng.uniform(-3, 3, 600)
    inputs = {"A": sparse(a), "b": rng.standard_normal(40), "lambda": 1, "groups": np.arange(600) // 10}
    assert solve(sdlc, "sparse_group_lasso", inputs)["gap"] <= 1e-10


def test_logistic_with_a_rare_class_and_collinear_products(sdlc):
    a, b = load_diabetes(return_X_y=True, scaled=False)
    products = np.einsum("ij,ik->ijk", a, a).reshape(len(a), -1)[:, :40]
    assert solve(sdlc, "logistic", {"A": sparse(products), "b": np.sign(b - 140), "lambda": 1})["iterations"] < 200


def test_group_lasso_shrinks_orthonormal_groups_by_the_formula(sdlc):
    rng = np.random.default_rng(1)
    a, b = np.linalg.qr(rng.standard_normal((40, 12)))[0].astype(np.float32), rng.standard_normal(40, np.float32)
    x = solve(sdlc, "group_lasso", {"A": a, "b": b, "lambda": 0.8, "group_size": 3})["x"]
    z = (a.T @ b).reshape(4, 3)
    expected = z * np.maximum(1 - 0.8 * np.sqrt(3) / np.linalg.norm(z, axis=1, keepdims=True), 0)
    assert x.dtype == np.float32 and 0 < np.count_nonzero(x) < 12
    assert_allclose(x, expected.ravel(), atol=1e-5)


def test_accelerated_blocks_have_an_s_step_form(sdlc, data):
    a, b = libsvm(data, "heart_scale")
    stats = sdlc.folder / "stats.json"
    options = ("--s-step", 4, "--stats", stats)
    fitting.sparse_group_lasso(sdlc, a.toarray(), b, more={"method": "accelerated", "block": 1}, options=options)
    assert json.loads(stats.read_text())["accepted_steps"] > 0


def test_an_operator_needs_no_matrix(sdlc):
    source = """
        #include <sdlc/sdlc.h>
        #include <sdlc/solvers/ridge.h>
        using namespace sdlc;
        auto jumps(Vector<double> b) {
          solvers::LinearOperator sums{[](auto x) { return cumulative_sum(x); },
                                       [](auto y) { return flip(cumulative_sum(flip(y))); }, b.size(), b.size()};
          return std::tuple{solvers::lasso(sums, b, 2.0).x, solvers::ridge(sums, b, 2.0).x};
        }
        SDLC_EXPORT(jumps, inputs("b"), outputs("sparse", "smooth"));"""
    b, a = np.repeat([0.0, 3, -1], 10), np.tri(30)
    out = sdlc.run(source, {"b": b})
    assert_close(out["sparse"], Lasso(2 / 30, fit_intercept=False, tol=1e-13, max_iter=10**6).fit(a, b).coef_, 1e-6)
    assert_close(out["smooth"], np.linalg.solve(a.T @ a + 2 * np.eye(30), a.T @ b), 1e-5)


@pytest.mark.parametrize("name", ["a9a", "agaricus_train", "heart_scale"])
def test_logistic_on_real_data(sdlc, data, name):
    fitting.logistic(sdlc, *libsvm(data, name))


def test_logistic_takes_any_labels(sdlc):
    a, b = load_iris(return_X_y=True)
    fitting.logistic(sdlc, sparse(a), np.where(b == 1, 2.5, -7.0))
    fitting.logistic(sdlc, sparse(a), 10.0 * b - 3)


def test_logistic_with_little_or_no_penalty(sdlc):
    a, b = deficient()
    x = solve(sdlc, "logistic", {"A": a, "b": np.sign(b), "lambda": 0})["x"]
    assert_allclose(a.T @ (1 / (1 + np.exp(-(a @ x))) - (b > 0)), 0, atol=1e-6)
    a, b = load_digits(return_X_y=True)
    x = solve(sdlc, "logistic", {"A": sparse(a[:500]), "b": b[:500], "lambda": 1e-6})["x"]
    assert np.array_equal(np.argmax(a[:500] @ x, axis=1), b[:500])


@pytest.mark.parametrize(("rows", "cache"), [(21, 256), (700, 256), (700, 1), (2200, 256)])
def test_kernel_ridge_with_all_some_or_none_of_the_kernel_kept(sdlc, data, rows, cache):
    a, b = libsvm(data, "abalone_scale")
    fitting.kernel_ridge(sdlc, a[:rows].toarray(), b[:rows], more={"cache": cache})


def test_kernel_ridge_keeps_its_digits_beside_an_offset(sdlc):
    a, b = load_iris(return_X_y=True)
    out = solve(sdlc, "kernel_ridge", {"A": a + 1e7, "b": b, "lambda": 0.1, "gamma": 0.2, "test": a + 1e7})
    assert_close(out["predictions"], KernelRidge(alpha=0.1, kernel="rbf", gamma=0.2).fit(a, b).predict(a), 1e-5)


def test_random_features_classify(sdlc):
    a, b = load_iris(return_X_y=True)
    settings = {"lambda": 0.1, "gamma": 0.2, "task": "classification", "method": "features", "features": 400}
    for labels, shape in [(5.0 * b, (400, 3)), (np.where(b == 1, 4.0, 2.0), (400,))]:
        out = solve(sdlc, "kernel_ridge", {"A": a[::2], "b": labels[::2], "test": a[1::2], **settings})
        assert out["coefficients"].shape == shape
        assert np.mean(out["predictions"] == labels[1::2]) > 0.93


@pytest.mark.parametrize("name", ["ridge", "lasso", "logistic"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_number_that_is_not_finite_is_reported(sdlc, name, bad):
    a, b = deficient()
    a[3, 1] = bad
    process = sdlc.attempt(Path(name), {"A": a, "b": np.sign(b), "lambda": 1})
    assert process.returncode == 1 and "NaN" in process.stderr
    assert process.outputs["status"] == 2


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("lasso", {"lambda": -1}, "lambda is -1"),
        ("ridge", {"b": np.ones(3)}, "b has 3 elements, but A has 60 rows"),
        ("ridge", {"tol": -1}, "tol is -1"),
        ("elastic_net", {"A": np.ones((60, 2)), "l1_ratio": 2}, "l1_ratio is 2"),
        ("sparse_group_lasso", {"groups": [1, 2]}, "groups has 2 labels, but A has 7 columns"),
        ("logistic", {"b": np.ones(60)}, "two classes or more"),
        ("logistic", {}, "60 distinct values"),
        ("logistic", {"b": np.full(60, np.nan)}, "b holds a NaN"),
        ("kernel_ridge", {"A": np.ones((60, 2)), "test": np.ones((2, 2)), "gamma": 0}, "gamma is 0"),
        ("kernel_ridge", {"A": np.ones((60, 2)), "test": np.ones((2, 3)), "gamma": 1}, "test has 3 columns"),
    ],
)
def test_bad_arguments(sdlc, name, change, message):
    a, b = deficient()
    assert message in sdlc.fail(Path(name), {"A": a, "b": b, "lambda": 1, **change})
