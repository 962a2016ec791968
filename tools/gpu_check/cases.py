"""The conformance suite: kernels, and inputs that are large enough for many blocks."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

ROOT = Path(__file__).resolve().parents[2]
OWN = Path(__file__).with_name("kernels.cpp")


@dataclass
class Case:
    source: Path
    kernel: str
    inputs: dict[str, Any]  # All of them, in order.
    tolerance: float = 1e-11
    counts: list[str] = field(default_factory=list)
    fails: bool = False


def example(name: str) -> Path:
    return ROOT / "examples" / f"{name}.cpp"


def cases(small: bool) -> dict[str, Case]:
    """`small` is for simulators."""
    rng = np.random.default_rng(0)
    n, side, steps = (701, 13, 5) if small else (20_011, 101, 40)
    m, k = (131, 9) if small else (601, 130)
    x, keys = rng.standard_normal(n), rng.integers(0, n // 7, n)
    X, labels = rng.standard_normal((m, k)), rng.integers(0, 2, m).astype(float)
    poisson = -scipy.sparse.linalg.LaplacianNd((side, side), boundary_conditions="dirichlet").tosparse().astype(float)
    # A few rows and columns are far longer than the rest.
    rows, columns = (n * rng.random((2, 2 * n)) ** 4).astype(np.int32)
    skewed = scipy.sparse.csr_array((rng.standard_normal(2 * n), (rows, columns)), shape=(n, n))
    solve = {"tol": 1e-10, "maxit": 1000}
    network = dict(
        zip(("n", "hidden", "steps", "rate"), (16, 8, 60, 2.0) if small else (400, 16, 1000, 0.5), strict=True)
    )
    listed = [
        Case(OWN, "maps", {"X": X, "y": x.astype(np.float32)}),
        Case(OWN, "orders", {"x": x, "keys": keys}),
        Case(OWN, "draws", {"n": n, "seed": 7}),
        Case(OWN, "factors", {"X": X}, 1e-9),
        Case(OWN, "patterns", {"A": skewed, "x": x}),
        Case(OWN, "lookup", {"x": x, "keys": np.where(np.arange(n) == n // 2, n + 5, keys)}, fails=True),
        Case(example("heat"), "heat", {"u": rng.random((side, 3 * side + 1)), "steps": steps}),
        Case(example("logistic"), "logistic", {"X": X, "y": labels, "rate": 1e-3, "steps": steps}),
        Case(example("cg"), "cg", {"A": poisson.tocsr(), "b": rng.random(side**2), **solve}, 1e-7, ["iterations"]),
        Case(example("generic_cg"), "cg_stencil", {"b": rng.random((3, 7, side)), **solve}, 1e-7, ["iterations"]),
        Case(
            example("lasso"),
            "lasso",
            {"A": X, "b": X[:, 0], "lambda": 2.0, "block": 3, "steps": 4 * steps, "seed": 1},
            1e-9,
        ),
        Case(example("01_first_steps"), "first_steps", {"n": 5}),
        Case(example("02_loops_and_branches"), "loops_and_branches", {"start": 6 if small else 27}),
        Case(
            example("03_gmres"),
            "restarted_gmres",
            {"n": 40 if small else 500, "restart": 20, "tol": 1e-10},
            1e-7,
            ["cycles"],
        ),
        Case(
            example("04_lanczos"),
            "bound_states",
            {"n": 60 if small else 400, "steps": 30 if small else 80, "seed": 1},
            1e-6,
        ),
        Case(example("05_kmeans"), "cluster_blobs", {"n": 200 if small else 3000, "k": 3, "seed": 1}),
        Case(example("06_mlp"), "mlp", {**network, "seed": 1}, 1e-5),
    ]
    return {case.kernel: case for case in listed}
