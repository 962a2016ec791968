"""Products, factorizations and embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse

from .. import matrices
from ..case import Array, Case, Difference, Form, Inputs, Peer, relative_difference
from ..python_peers import EagerPeer
from . import factorization_peers as peers
from .factorization_peers import SQUARED_BY_SVDS, TOLERANCE, Loosest, Setup
from .groups import BARE, GROUP


def _decaying(rng: np.random.Generator, m: int, n: int, k: int) -> Inputs:
    """Singular values that fall as 1 / sqrt(i), with no gap after the k-th."""
    return {
        "A": rng.standard_normal((m, n)) @ (np.linalg.qr(rng.random((n, n))).Q / np.arange(1, n + 1) ** 0.5).T,
        "k": k,
    }


def _documents(rng: np.random.Generator, m: int, n: int, k: int) -> Inputs:
    """About 30 words in a row, from Zipf's law in an order that depends on which of 2k topics the row has."""
    rows = np.repeat(np.arange(m), 30)
    orders = np.array([rng.permutation(n) for _ in range(2 * k)])
    words = orders[(2 * k * rng.random(m) ** 1.5).astype(int)[rows], (n ** rng.random(rows.size)).astype(int) - 1]
    return {"A": matrices.canonical(scipy.sparse.coo_array((np.ones(rows.size), (rows, words)), (m, n))), "k": k}


def _noise(rng: np.random.Generator, m: int, n: int, k: int) -> Inputs:
    """The hard case: after the first, the singular values lie close together."""
    return {"A": matrices.scattered(rng, m, n, 10), "k": k}


def _parts(rng: np.random.Generator, m: int, n: int, k: int) -> Inputs:
    return {"A": rng.random((m, k)) ** 3 @ rng.random((k, n)) ** 3 + 0.2 * rng.random((m, n)), "k": k}


def _columns(rng: np.random.Generator, m: int, n: int, k: int) -> Inputs:
    return _documents(rng, m, n, k) | {"c": 3 * k, "method": "top"}


def _graph(rng: np.random.Generator, points: int, k: int) -> Inputs:
    links = -scipy.sparse.triu(matrices.mesh(rng, points, shuffled=True), 1)
    return {"A": matrices.canonical(links + links.T), "k": k}


def _dense(rng: np.random.Generator, m: int, n: int) -> Inputs:
    return {"A": rng.standard_normal((m, n))}


def _pair(rng: np.random.Generator, m: int, n: int) -> Inputs:
    return _dense(rng, m, n) | {"B": rng.standard_normal((n, m))}


def matmul(_xp: ModuleType, A: Array, B: Array) -> Array:
    return A @ B


def transpose(_xp: ModuleType, A: Array) -> Array:
    return np.ascontiguousarray(A.T)


def qr(_xp: ModuleType, A: Array) -> Any:
    return scipy.linalg.qr(A, mode="economic", check_finite=False)


def svd(_xp: ModuleType, A: Array) -> Any:
    return scipy.linalg.svd(A, full_matrices=False, check_finite=False)


def _signs_apart(inputs: Inputs, actual: Sequence[Array], expected: Sequence[Array]) -> float:
    return relative_difference(inputs, [abs(x) for x in actual], [abs(x) for x in expected])


@dataclass(frozen=True)
class Method:
    outputs: tuple[str, ...]
    reference: Form
    peers: tuple[Peer, ...]
    difference: Difference = relative_difference
    tolerance: float = TOLERANCE
    group: str = GROUP

    def beside(self, *more: Peer) -> "Method":
        return Method(self.outputs, self.reference, self.peers + more, self.difference, self.tolerance, self.group)


def _svds_peers(form: Form) -> tuple[Peer, ...]:
    tolerances = (3 * SQUARED_BY_SVDS, SQUARED_BY_SVDS, TOLERANCE)
    return tuple(
        Loosest("SciPy", tuple(Setup(form, solver=solver, tol=tol) for tol in tolerances))
        for solver in ("arpack", "propack")
    )


def _bare(form: Form, *outputs: str) -> Method:
    return Method(outputs, form, (EagerPeer((form,), "SciPy"),), _signs_apart, 1e-8, BARE)


TSVD = Method(("U", "S", "Vt"), peers.svds, _svds_peers(peers.svds), peers.svd_error)
DENSE_TSVD = TSVD.beside(
    EagerPeer((peers.gram_eigh,), "SciPy"), Loosest("scikit-learn", (Setup(peers.randomized, n_iter=24),))
)
SPARSE_TSVD = TSVD.beside(peers.SlepcPeer())
PCA = Method(
    ("scores", "components", "variance"),
    peers.pca,
    (Loosest("scikit-learn", (Setup(peers.pca, tol=SQUARED_BY_SVDS), peers.pca)),),
    peers.pca_error,
)
DENSE_PCA = PCA.beside(EagerPeer((Setup(peers.pca, svd_solver="covariance_eigh"),), "scikit-learn"))
NMF = Method(
    ("W", "H"),
    peers.nmf,
    (Loosest("scikit-learn", tuple(Setup(peers.nmf, max_iter=steps) for steps in (12, 25, 50, 100, 200))),),
    peers.nmf_excess,
    1e-3,
)
CX = Method(("columns", "X"), peers.cx, _svds_peers(peers.cx))
EMBEDDING = Method(
    ("embedding",),
    peers.eigsh,
    (Loosest("SciPy", (Setup(peers.eigsh, tol=TOLERANCE), peers.eigsh)),),
    peers.embedding_error,
)
SMALL_EMBEDDING = EMBEDDING.beside(
    Loosest("scikit-learn", (Setup(peers.embedding, eigen_solver="arpack", eigen_tol=TOLERANCE),))
)
"""scikit-learn factors the Laplacian, which takes far longer than `eigsh` on a large graph."""

Size = tuple[int, ...]
CASES: list[tuple[str, Method, Callable[..., Inputs], Size, Size]] = [
    ("tsvd/dense-small", DENSE_TSVD, _decaying, (60, 40, 3), (2000, 300, 10)),
    ("tsvd/dense-large", DENSE_TSVD, _decaying, (40, 60, 3), (16000, 2000, 20)),
    ("tsvd/sparse-small", SPARSE_TSVD, _documents, (80, 60, 3), (3000, 2000, 10)),
    ("tsvd/sparse-large", SPARSE_TSVD, _documents, (60, 80, 3), (200000, 50000, 20)),
    ("tsvd/flat-small", SPARSE_TSVD, _noise, (80, 60, 3), (3000, 2000, 10)),
    ("tsvd/flat-large", SPARSE_TSVD, _noise, (60, 80, 3), (100000, 20000, 10)),
    ("pca/dense-small", DENSE_PCA, _decaying, (60, 40, 3), (2000, 300, 10)),
    ("pca/dense-large", DENSE_PCA, _decaying, (40, 60, 3), (50000, 600, 20)),
    ("pca/sparse-small", PCA, _documents, (80, 60, 3), (3000, 2000, 10)),
    ("pca/sparse-large", PCA, _documents, (60, 80, 3), (100000, 20000, 30)),
    ("nmf/dense-small", NMF, _parts, (60, 40, 2), (1000, 200, 8)),
    ("nmf/dense-large", NMF, _parts, (40, 60, 2), (10000, 1000, 10)),
    ("nmf/sparse-small", NMF, _documents, (80, 60, 1), (3000, 2000, 10)),
    ("nmf/sparse-large", NMF, _documents, (60, 80, 1), (50000, 10000, 10)),
    ("cx/small", CX, _columns, (80, 60, 3), (3000, 2000, 10)),
    ("cx/large", CX, _columns, (60, 80, 3), (100000, 20000, 10)),
    ("spectral_embedding/small", SMALL_EMBEDDING, _graph, (100, 2), (3000, 4)),
    ("spectral_embedding/large", EMBEDDING, _graph, (150, 3), (50000, 8)),
    *(
        (f"{form.__name__}/{label}", _bare(form, *outputs), generate, (9, 7), size)
        for form, outputs, generate, sizes in (
            (matmul, ("C",), _pair, ((200, 200), (2000, 2000), (400, 50000))),
            (transpose, ("C",), _dense, ((200, 200), (3000, 3000), (100000, 50))),
            (qr, ("Q", "R"), _dense, ((200, 200), (1500, 1500), (100000, 50))),
            (svd, ("U", "S", "Vt"), _dense, ((200, 200), (1000, 1000), (100000, 50))),
        )
        for label, size in zip(("small", "large", "long"), sizes, strict=True)
    ),
]


def cases(tiny: bool) -> list[Case]:
    return [
        Case(
            name=f"library/{name}",
            source=Path(name.partition("/")[0]),
            kernel=name.partition("/")[0],
            outputs=method.outputs,
            generate=generate,
            size=tiny_size if tiny else size,
            reference=method.reference,
            peers=method.peers,
            repeats=3 if "large" in name else 9,
            goal=0.95 if method.group == BARE else 1.0,
            group=method.group,
            tolerance=method.tolerance,
            difference=method.difference,
        )
        for name, method, generate, tiny_size, size in CASES
    ]
