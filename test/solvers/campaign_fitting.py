"""Every regression and clustering solver in every place, and every method. Each case is a compilation, so the
usual test run leaves this file out. Run it with `pytest test/solvers/campaign_fitting.py`."""

import json

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.kernel_ridge import KernelRidge
from solvers import fitting
from solvers.fitting import graph, libsvm, solve

PENALISED = ["ridge", "lasso", "elastic_net", "group_lasso", "sparse_group_lasso"]


@pytest.fixture(params=["sparse", "dense"])
def heart(request, data):
    a, b = libsvm(data, "heart_scale")
    return (a if request.param == "sparse" else a.toarray()), b


@pytest.mark.parametrize("name", [*PENALISED, "logistic", "kernel_ridge"])
def test_regression(sdlc, heart, name, place):
    getattr(fitting, name)(sdlc, *heart, **place)


def test_kmeans(sdlc, heart, place):
    fitting.kmeans(sdlc, heart[0], 3, {"starts": 4}, **place)


@pytest.mark.parametrize("name", ["pagerank", "local_cluster"])
def test_walks(sdlc, data, name, place):
    getattr(fitting, name)(sdlc, graph(data), **place)


@pytest.mark.parametrize("method", ["coordinate", "block", "accelerated", "sgd"])
def test_sampled_methods_in_s_step_form(sdlc, heart, method):
    stats = sdlc.folder / "stats.json"
    check = fitting.logistic if method == "sgd" else fitting.elastic_net
    size = {"batch": 8} if method == "sgd" else {"block": 2}
    check(sdlc, *heart, more={"method": method, **size}, options=("--s-step", 4, "--stats", stats))
    assert json.loads(stats.read_text())["accepted_steps"] > 0


@pytest.mark.parametrize("method", ["proximal", "block"])
def test_other_methods_with_groups(sdlc, heart, method):
    fitting.sparse_group_lasso(sdlc, *heart, more={"method": method, "block": 2})


@pytest.mark.parametrize("more", [{"sample": 0.3}, {"method": "lbfgs"}, {"method": "sgd", "batch": 8}], ids=str)
def test_other_methods_with_three_classes(sdlc, more):
    a, b = load_iris(return_X_y=True)
    fitting.logistic(sdlc, a, 1.0 * b, more=more)


def test_exact_kernel_classification(sdlc):
    a, b = load_iris(return_X_y=True)
    out = solve(sdlc, "kernel_ridge", {"A": a, "b": b, "lambda": 0.1, "gamma": 1, "task": "classification", "test": a})
    peer = KernelRidge(alpha=0.1, kernel="rbf", gamma=1).fit(a, 2 * np.eye(3)[b] - 1)
    fitting.assert_close(out["coefficients"], peer.dual_coef_, 1e-6)
    assert np.array_equal(out["predictions"], peer.predict(a).argmax(axis=1))
