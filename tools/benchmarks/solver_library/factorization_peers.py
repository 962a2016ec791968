"""How SciPy, scikit-learn and SLEPc factor matrices, and how the accuracy of a result is judged."""

import contextlib
import json
import shlex
import statistics
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from sklearn.decomposition import NMF, PCA
from sklearn.manifold import spectral_embedding
from sklearn.utils.extmath import randomized_svd

from .. import petsc_peer, store
from ..case import Array, BenchmarkError, Case, Form, Inputs, Timing
from ..commands import build_native, run
from ..machine import CORES
from ..python_peers import EagerPeer

TOLERANCE = 1e-6
SQUARED_BY_SVDS = 1e-3
"""`svds` squares its tolerance for ARPACK and PROPACK."""


@dataclass(frozen=True)
class Loosest:
    """Times the first of some ever stricter set-ups that is accurate enough, if any is."""

    name: str
    forms: tuple[Form, ...]

    def measure(self, case: Case, folder: Path) -> list[Timing]:
        for form in self.forms:
            with contextlib.suppress(BenchmarkError):
                return EagerPeer((form,), self.name).measure(case, folder)
        return []


class Setup:
    """A form with some of its options fixed."""

    def __init__(self, form: Form, **options: object) -> None:
        self.form, self.options = form, options
        self.__name__ = " ".join([form.__name__, *(f"{name}={value}" for name, value in options.items())])

    def __call__(self, *arguments: object) -> Any:
        return self.form(*arguments, **self.options)


class SlepcPeer:
    def measure(self, case: Case, folder: Path) -> list[Timing]:
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", "SLEPc", "PETSc", "mpi-c"))
        program, inputs, file = build_native("slepc_svd", *flags), store.load_inputs(folder), folder / "A.petsc"
        petsc_peer.write_system(file, inputs["A"], np.zeros(0))
        timings = []
        for ranks in sorted({1, CORES}):
            launch = ("mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "-n", ranks, program)
            printed = run(*launch, file, inputs["k"], TOLERANCE, case.repeats, environment=petsc_peer.environment())
            for result in map(json.loads, printed.splitlines()):
                if not np.allclose(result["values"], store.load_expected(folder)[1], rtol=TOLERANCE, atol=0):
                    raise BenchmarkError(f"SLEPc ({result['method']}) found other singular values")
                timings.append(Timing("SLEPc", f"{result['method']}, -n {ranks}", statistics.median(result["seconds"])))
        return timings


def svds(_xp: ModuleType, A: Array, k: int, solver: str = "arpack", tol: float = 0.0) -> tuple[Array, ...]:
    U, S, Vt = scipy.sparse.linalg.svds(A, k, tol=tol, solver=solver, maxiter=40 * k + 400, rng=0)
    return U[:, ::-1], S[::-1], Vt[::-1]


def randomized(_xp: ModuleType, A: Array, k: int, n_iter: int) -> Any:
    return randomized_svd(A, k, n_iter=n_iter, random_state=0)


def gram_eigh(_xp: ModuleType, A: Array, k: int) -> tuple[Array, ...]:
    squares, V = scipy.linalg.eigh(A.T @ A, subset_by_index=(A.shape[1] - k, A.shape[1] - 1), check_finite=False)
    S, V = np.sqrt(squares[::-1]), V[:, ::-1]
    return A @ (V / S), S, V.T


def _triplet_error(A: Array, U: Array, S: Array, Vt: Array, exact: Array) -> float:
    """The largest relative error of a value, or residual over the largest value."""
    residuals = np.linalg.norm(np.vstack([A @ Vt.T - U * S, A.T @ U - Vt.T * S]), axis=0) / exact[0]
    return float(np.max([residuals, abs(S / exact - 1)]))


def svd_error(inputs: Inputs, actual: Sequence[Array], expected: Sequence[Array]) -> float:
    return _triplet_error(inputs["A"], actual[0], actual[1], actual[2], expected[1])


def pca(_xp: ModuleType, A: Array, k: int, svd_solver: str = "arpack", tol: float = 0.0) -> tuple[Array, ...]:
    model = PCA(k, svd_solver=svd_solver, tol=tol, random_state=0)
    return model.fit_transform(A), model.components_, model.explained_variance_


def pca_error(inputs: Inputs, actual: Sequence[Array], expected: Sequence[Array]) -> float:
    A, operator = inputs["A"], scipy.sparse.linalg.aslinearoperator
    centred = operator(A) - operator(np.ones((A.shape[0], 1))) @ operator(A.mean(axis=0)[None])
    S, exact = (np.sqrt(outputs[2] * (A.shape[0] - 1)) for outputs in (actual, expected))
    return _triplet_error(centred, actual[0] / S, S, actual[1], exact)


def nmf(_xp: ModuleType, A: Array, k: int, max_iter: int = 200) -> tuple[Array, ...]:
    model = NMF(k, init="nndsvd", max_iter=max_iter, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return model.fit_transform(A), model.components_


def nmf_excess(inputs: Inputs, actual: Sequence[Array], expected: Sequence[Array]) -> float:
    """How much larger |A - W H| is than after scikit-learn's 200 steps."""
    A = inputs["A"]
    ours, theirs = (
        np.sqrt((A * A).sum() - 2 * np.sum(W * (A @ H.T)) + np.sum(W.T @ W * (H @ H.T))) for W, H in (actual, expected)
    )
    return float(ours / theirs - 1)


def cx(xp: ModuleType, A: Array, k: int, c: int, _method: str, solver: str = "arpack", tol: float = 0.0) -> Any:
    leverage = np.mean(svds(xp, A, k, solver, tol)[2] ** 2, axis=0)
    columns = np.sort(np.argsort(leverage)[-c:])
    Q, R = scipy.linalg.qr(A[:, columns].toarray(), mode="economic", check_finite=False)
    return columns, np.linalg.pinv(R) @ (A.T @ Q).T


def embedding(_xp: ModuleType, A: Array, k: int, eigen_solver: str, eigen_tol: float) -> Array:
    return spectral_embedding(A, n_components=k, eigen_solver=eigen_solver, eigen_tol=eigen_tol, random_state=0)


def eigsh(_xp: ModuleType, A: Array, k: int, tol: float = 0.0) -> Array:
    scales = scipy.sparse.diags_array(A.sum(axis=1) ** -0.5)
    vectors = scipy.sparse.linalg.eigsh(scales @ A @ scales, k + 1, which="LA", ncv=2 * k + 20, tol=tol, rng=0)[1]
    return scales @ vectors[:, -2::-1]


def embedding_error(inputs: Inputs, actual: Sequence[Array], expected: Sequence[Array]) -> float:
    """The largest residual, with the true eigenvalues."""
    A, X, exact = inputs["A"], actual[0], expected[0]
    degrees = A.sum(axis=1)[:, None]
    residuals = (A @ X - degrees * X * np.sum(exact * (A @ exact), axis=0)) / np.sqrt(degrees)
    return float(np.max(np.linalg.norm(residuals, axis=0) / np.linalg.norm(X * np.sqrt(degrees), axis=0)))
