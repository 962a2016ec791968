"""The Krylov solvers beside SciPy and PETSc: whole solves, to the same true residual."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from .. import matrices
from ..case import Array, Case, Form, Inputs, relative_difference
from ..petsc_peer import PetscPeer
from ..python_peers import EagerPeer
from .groups import GROUP

TOLERANCE = 1e-8
MOST_ITERATIONS = 5000
REACTION = 0.05
"""Added to the diagonal, so that a solve takes one or two hundred iterations at any size."""


def cg(_xp: ModuleType, matrix: Array, b: Array, tol: float, maxit: int) -> Array:
    return scipy.sparse.linalg.cg(matrix, b, rtol=tol, maxiter=maxit)[0]


def minres(_xp: ModuleType, matrix: Array, b: Array, _tol: float, maxit: int) -> Array:
    """SciPy's tolerance bounds another quantity, so it is told how many iterations are needed."""
    return scipy.sparse.linalg.minres(matrix, b, rtol=0, maxiter=maxit)[0]


def bicgstab(_xp: ModuleType, matrix: Array, b: Array, tol: float, maxit: int) -> Array:
    return scipy.sparse.linalg.bicgstab(matrix, b, rtol=tol, maxiter=maxit)[0]


def gmres(_xp: ModuleType, matrix: Array, b: Array, tol: float, maxit: int) -> Array:
    return scipy.sparse.linalg.gmres(matrix, b, rtol=tol, restart=30, maxiter=maxit)[0]


def lsqr(_xp: ModuleType, matrix: Array, b: Array, _tol: float, maxit: int) -> Array:
    return scipy.sparse.linalg.lsqr(matrix, b, atol=0, btol=0, conlim=0, iter_lim=maxit)[0]


def _residual(inputs: Inputs, actual: Sequence[Array], _expected: Sequence[Array] = ()) -> float:
    return float(np.linalg.norm(inputs["b"] - inputs["A"] @ actual[0]) / np.linalg.norm(inputs["b"]))


def _diffusion(rng: np.random.Generator, side: int, drift: float = 0.0) -> Inputs:
    """On a cubic grid. An upwind difference for the drift makes it unsymmetric."""
    shifts = scipy.sparse.diags_array([REACTION + drift, -drift], offsets=[0, -1], shape=(side**3, side**3))
    matrix = matrices.canonical(matrices.seven_point(rng, side) + shifts)
    return {"A": matrix, "b": rng.standard_normal(side**3), "tol": TOLERANCE, "maxit": MOST_ITERATIONS}


def _counted_diffusion(rng: np.random.Generator, side: int) -> Inputs:
    """With as many iterations as MINRES needs."""
    system, residuals = _diffusion(rng, side), []
    scipy.sparse.linalg.minres(
        system["A"], system["b"], rtol=1e-13, callback=lambda x: residuals.append(_residual(system, [x]))
    )
    return system | {"maxit": 1 + int(np.argmax(np.array(residuals) <= 0.95 * TOLERANCE))}


def _gradient_field(rng: np.random.Generator, side: int) -> Inputs:
    """Recovers an image from noisy, weighted differences of its pixels and a few faint values.

    The stopping rules of LSQR estimate the matrix's norm in different ways, so all run the iterations that SciPy needs.
    """
    step = scipy.sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(side - 1, side))
    same = scipy.sparse.eye_array(side)
    rows = scipy.sparse.vstack(
        [scipy.sparse.kron(step, same), scipy.sparse.kron(same, step), 0.2 * scipy.sparse.eye_array(side**2)]
    )
    matrix = matrices.canonical(scipy.sparse.diags_array(rng.uniform(0.5, 1.5, rows.shape[0])) @ rows)
    matrix.eliminate_zeros()
    b = rng.standard_normal(matrix.shape[0])
    return {"A": matrix, "b": b, "tol": 0.0, "maxit": scipy.sparse.linalg.lsqr(matrix, b, atol=TOLERANCE, btol=0)[2]}


def cases(tiny: bool) -> list[Case]:
    drifting = functools.partial(_diffusion, drift=1.0)
    solvers: list[tuple[Form, str, Callable[..., Inputs], tuple[int, int]]] = [
        (cg, "cg", _diffusion, (16, 100)),
        (minres, "minres", _counted_diffusion, (16, 100)),
        (bicgstab, "bcgs", drifting, (16, 100)),
        (gmres, "gmres", drifting, (16, 64)),
        (lsqr, "lsqr", _gradient_field, (50, 700)),
    ]
    return [
        Case(
            name=f"library/{form.__name__}/{size}",
            source=Path(form.__name__),
            kernel=form.__name__,
            outputs=("x",),
            generate=generate,
            size=(side,),
            reference=form,
            peers=(PetscPeer(method), EagerPeer((form,), name="SciPy")),
            repeats=3 if size == "large" else 21,
            goal=1.0,
            group=GROUP,
            tolerance=1e-6 if form is lsqr else 1.05 * TOLERANCE,
            difference=relative_difference if form is lsqr else _residual,
        )
        for form, method, generate, sides in solvers
        for size, side in ({"tiny": 7} if tiny else dict(zip(("small", "large"), sides, strict=True))).items()
    ]
