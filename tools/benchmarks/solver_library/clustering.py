"""k-means, PageRank and local clusters."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from sklearn.cluster import KMeans

from ..case import Array, Case, Inputs
from ..matrices import canonical, mesh, web_links
from ..python_peers import EagerPeer
from .groups import GROUP
from .regression import ACCURACY, Solvers, first_output_error
from .tuned import TunedPeer, no_reference

ALPHA = 0.85


def blobs(rng: np.random.Generator, points: int, dimensions: int, k: int) -> Inputs:
    """Twice as many overlapping blobs as there are clusters, so that the starts differ."""
    centres = 2 * rng.standard_normal((2 * k, dimensions))
    return {"A": centres[rng.integers(2 * k, size=points)] + rng.standard_normal((points, dimensions)), "k": k}


def lloyd(_xp: Any, a: Array, k: int) -> Array:
    return KMeans(k, n_init=10, random_state=0).fit(a).inertia_


def elkan(_xp: Any, a: Array, k: int) -> Array:
    return KMeans(k, n_init=10, random_state=0, algorithm="elkan").fit(a).inertia_


def excess(_inputs: Inputs, actual: Sequence[Array], expected: Sequence[Array]) -> float:
    return max(float(actual[0] / expected[0] - 1), 0.0)


def undirected(rng: np.random.Generator, vertices: int) -> Array:
    return canonical(mesh(rng, vertices, shuffled=False) < 0)


def links(rng: np.random.Generator, vertices: int, is_web: int) -> Inputs:
    """A mesh mixes slowly. The web graph mixes at once, and a tenth of its pages have no links."""
    if not is_web:
        return {"A": undirected(rng, vertices), "tol": ACCURACY}
    graph = scipy.sparse.diags_array(1.0 * (rng.random(vertices) > 0.1)) @ web_links(rng, vertices, 10).T
    return {"A": canonical(graph), "tol": ACCURACY}


def seeded(rng: np.random.Generator, vertices: int) -> Inputs:
    return {"A": undirected(rng, vertices), "seeds": np.array([vertices // 2]), "tol": ACCURACY}


class Walk:
    def __init__(self, inputs: Inputs) -> None:
        self.graph = inputs["A"]
        n = self.graph.shape[0]
        self.degrees = self.graph @ np.ones(n)
        self.share = np.divide(ALPHA, self.degrees, out=np.zeros(n), where=self.degrees > 0)
        self.restart = np.bincount(inputs["seeds"], minlength=n) * 1.0 if "seeds" in inputs else np.full(n, 1 / n)
        self.incoming = self.graph if "seeds" in inputs else self.graph.T

    def step(self, x: Array) -> Array:
        moved = self.incoming @ (self.share * x)
        return moved + (1 - moved.sum()) * self.restart

    def power(self, tol: float) -> Array:
        x = self.restart
        while np.abs((after := self.step(x)) - x).sum() > tol:
            x = after
        return after

    def bicgstab(self, tol: float) -> Array:
        system = scipy.sparse.linalg.LinearOperator(
            self.graph.shape, lambda x: x - self.incoming @ (self.share * x), dtype=float
        )
        x = scipy.sparse.linalg.bicgstab(system, self.restart, rtol=tol)[0]
        return x / x.sum()

    def sweep(self, scores: Array) -> float:
        order = np.argsort(-scores / self.degrees)
        position = np.empty_like(order)
        position[order] = np.arange(len(order))
        a = self.graph
        later = np.sign(position[a.indices] - np.repeat(position, np.diff(a.indptr)))
        cuts, volumes = np.cumsum(np.add.reduceat(a.data * later, a.indptr[:-1])[order]), np.cumsum(self.degrees[order])
        return float(np.min((cuts / volumes)[2 * volumes <= volumes[-1]]))


def walk_residual(inputs: Inputs, scores: Array) -> float:
    return float(np.abs(Walk(inputs).step(scores) - scores).sum())


def walk_setups(inputs: Inputs) -> Solvers:
    def solve(method: str, tol: float) -> Array:
        walk = Walk(inputs)
        scores = getattr(walk, method)(tol)
        if "seeds" in inputs:
            walk.sweep(scores)
        return scores

    return {method: functools.partial(solve, method) for method in ("power", "bicgstab")}


def cases(tiny: bool) -> list[Case]:
    points = {"small": (2000, 8, 8), "large": (100000, 32, 20)}
    graphs = {
        "library/pagerank/small": (5000, 0),
        "library/pagerank/large": (300000, 0),
        "library/pagerank/web": (500000, 1),
        "library/local_cluster/small": (5000,),
        "library/local_cluster/large": (300000,),
    }
    if tiny:
        points, graphs = (
            {"small": (100, 2, 2)},
            {"library/pagerank/small": (100, 1), "library/local_cluster/small": (100,)},
        )
    clusterings = [
        Case(
            f"library/kmeans/{label}",
            Path("kmeans"),
            "kmeans",
            ("inertia",),
            blobs,
            size,
            lloyd,
            (EagerPeer((lloyd, elkan), "scikit-learn"),),
            15 if label == "small" else 3,
            1.0,
            GROUP,
            tolerance=0.03,
            difference=excess,
        )
        for label, size in points.items()
    ]
    peer = TunedPeer((), "SciPy", walk_setups, walk_residual, ACCURACY)
    walks = [
        Case(
            name,
            Path(solver := name.split("/")[1]),
            solver,
            ("scores",),
            links if solver == "pagerank" else seeded,
            size,
            no_reference,
            (peer,),
            15 if name.endswith("small") else 3,
            1.0,
            GROUP,
            tolerance=1.01 * ACCURACY,
            difference=functools.partial(first_output_error, walk_residual),
        )
        for name, size in graphs.items()
    ]
    return clusterings + walks
