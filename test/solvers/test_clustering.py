"""k-means, PageRank and local clusters. campaign_fitting.py has more places."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from solvers import fitting
from solvers.fitting import assert_fixed_point, graph, libsvm, solve

sparse = scipy.sparse.csr_array


@pytest.mark.parametrize(("name", "k"), [("abalone_scale", 12), ("agaricus_train", 5), ("leukemia_train", 3)])
def test_kmeans_on_real_data(sdlc, data, name, k):
    a = libsvm(data, name)[0]
    fitting.kmeans(sdlc, a.toarray(), k)
    fitting.kmeans(sdlc, a, k)


@pytest.mark.parametrize(
    ("distinct", "copies", "k"), [(1, 1, 1), (9, 1, 1), (9, 1, 9), (3, 7, 3), (3, 7, 5), (1, 4, 4)]
)
def test_kmeans_with_k_at_its_limits(sdlc, distinct, copies, k):
    a = np.tile(np.random.default_rng(0).standard_normal((distinct, 3)), (copies, 1))
    out = solve(sdlc, "kmeans", {"A": a, "k": k})
    assert_fixed_point(a, out)
    assert len(np.unique(out["labels"])) >= min(k, distinct)


def test_kmeans_keeps_its_digits_beside_an_offset(sdlc):
    a = np.random.default_rng(0).standard_normal((300, 2)) + 1e9
    assert_fixed_point(a, solve(sdlc, "kmeans", {"A": a, "k": 5}), 1e-5)


def test_an_empty_cluster_gets_a_far_point(sdlc):
    source = """
        #include <sdlc/sdlc.h>
        #include <sdlc/solvers/kmeans.h>
        using namespace sdlc;
        auto refine(Matrix<float> A, Matrix<float> start) {
          return solvers::lloyd(solvers::Points<Matrix<float>>::of(A), start, 0.0, 100);
        }
        SDLC_EXPORT(refine, inputs("A", "start"), outputs("centers", "labels", "inertia", "iterations", "status"));"""
    a = np.random.default_rng(0).standard_normal((200, 2), np.float32)
    out = sdlc.run(source, {"A": a, "start": np.float32([[0, 0], [0, 0], [50, 50], [-60, 0]])})
    assert_fixed_point(a, out, 1e-4)
    assert len(np.unique(out["labels"])) == 4


@pytest.mark.parametrize("name", ["ca-GrQc-cc", "bcspwr10"])
def test_pagerank_on_real_graphs(sdlc, data, name):
    fitting.pagerank(sdlc, graph(data, name))
    fitting.pagerank(sdlc, sparse(scipy.sparse.triu(graph(data, name), 1)), alpha=0.99)


def test_pagerank_with_dangling_vertices_cycles_and_weights(sdlc):
    cycle = np.roll(np.eye(40), 1, axis=1)
    cycle[5, 20], cycle[7, 7], cycle[30] = 2.5, 1, 0
    for a in [cycle, np.zeros((3, 3)), np.ones((1, 1))]:
        fitting.pagerank(sdlc, sparse(a))


def test_local_cluster_everywhere(sdlc, data, place):
    fitting.local_cluster(sdlc, graph(data), (100, 2000), **place)


def test_local_cluster_finds_a_clique_in_a_directed_graph(sdlc):
    a = np.triu(scipy.sparse.block_diag([np.ones((5, 5)), np.ones((9, 9)), np.zeros((1, 1))]).toarray(), 1)
    a[4, 5] = 1
    out = solve(sdlc, "local_cluster", {"A": sparse(a), "seeds": 2})
    assert list(out["members"]) == [0, 1, 2, 3, 4]
    assert_allclose(out["conductance"], 1 / 21)
    assert list(solve(sdlc, "local_cluster", {"A": sparse(a), "seeds": 14})["members"]) == [14]


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("kmeans", {"A": np.eye(3), "k": 0}, "k is 0"),
        ("kmeans", {"A": np.eye(3), "k": 4}, "from 1 to the 3 rows"),
        ("kmeans", {"A": np.eye(3) * np.nan, "k": 2}, "A holds a NaN"),
        ("pagerank", {"A": sparse(np.ones((2, 3)))}, "A is 2 x 3"),
        ("pagerank", {"A": sparse(-np.eye(3))}, "cannot be negative"),
        ("pagerank", {"A": sparse(np.eye(3) * np.nan)}, "NaN"),
        ("pagerank", {"A": sparse(np.eye(3)), "alpha": 1}, "alpha is 1"),
        ("local_cluster", {"A": sparse(np.eye(3)), "seeds": 3}, "numbered from 0 to 2"),
    ],
)
def test_bad_arguments(sdlc, name, inputs, message):
    process = sdlc.attempt(Path(name), inputs)
    assert process.returncode == 1 and message in process.stderr
