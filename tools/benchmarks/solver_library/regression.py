"""Penalised least squares, logistic regression and kernel ridge, each judged by its duality gap or residual."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from scipy.special import expit, softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel

from ..case import Array, Case, Inputs
from ..matrices import canonical
from .groups import GROUP
from .tuned import Setups, TunedPeer, no_reference

ACCURACY = 1e-8
GROUP_SIZE = 5
Solvers = dict[str, Callable[[float], Array]]


def design(rng: np.random.Generator, rows: int, columns: int, per_row: int) -> Array:
    """Dense with correlated neighbours or, with `per_row`, sparse with columns as unevenly filled as words in texts."""
    if per_row == 0:
        noise = rng.standard_normal((rows, columns))
        return noise + 0.8 * np.roll(noise, 1, axis=1)
    count = rows * per_row
    places = (np.repeat(np.arange(rows), per_row), (columns * rng.random(count) ** 3).astype(np.int64))
    return canonical(scipy.sparse.coo_array((rng.random(count), places), (rows, columns)))


def penalised(name: str, rng: np.random.Generator, *size: int) -> Inputs:
    """A tenth of the groups of columns matter. lambda is a hundredth of that at which the lasso gives zero."""
    a = design(rng, *size)
    used = np.repeat(rng.random(size[1] // GROUP_SIZE) < 0.1, GROUP_SIZE)
    b = a @ (used * rng.standard_normal(size[1])) + rng.standard_normal(size[0])
    inputs = {"A": a, "b": b, "lambda": 1.0 if name == "ridge" else 0.01 * float(np.abs(a.T @ b).max())}
    return inputs | {"tol": ACCURACY} | ({"group_size": GROUP_SIZE} if "group" in name else {})


SHARES = {
    "ridge": (0.0, 0.0, 1.0),
    "lasso": (1.0, 0.0, 0.0),
    "elastic_net": (0.5, 0.0, 0.5),
    "group_lasso": (0.0, GROUP_SIZE**0.5, 0.0),
    "sparse_group_lasso": (0.5, 0.5 * GROUP_SIZE**0.5, 0.0),
}
"""Of lambda, for the l1 norm, the groups' lengths, and half the squared l2 norm."""


def shrink(z: Array, l1: float, group: float) -> Array:
    s = (np.sign(z) * np.maximum(np.abs(z) - l1, 0)).reshape(-1, GROUP_SIZE)
    return (s * np.maximum(1 - group / (np.linalg.norm(s, axis=1, keepdims=True) + 1e-300), 0)).ravel()


def duality_gap(name: str, inputs: Inputs, x: Array) -> float:
    a, b = inputs["A"], inputs["b"]
    l1, group, l2 = (share * inputs["lambda"] for share in SHARES[name])
    r = b - a @ x
    v = a.T @ r
    lengths = np.linalg.norm(x.reshape(-1, GROUP_SIZE), axis=1)
    primal = r @ r / 2 + l1 * np.abs(x).sum() + group * lengths.sum() + l2 / 2 * x @ x
    if l2 > 0:
        return float(1 - (r @ b - r @ r / 2 - np.sum(shrink(v, l1, group) ** 2) / (2 * l2)) / primal)
    low, high = 0.0, 1.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (low, middle) if shrink(middle * v, l1, group).any() else (middle, high)
    return float(1 - (low * r @ b - low**2 * r @ r / 2) / primal)


def coefficients(model: Callable[..., Any], a: Array, b: Array, **settings: Any) -> Callable[[float], Array]:
    return lambda tol: model(fit_intercept=False, tol=tol, max_iter=20000, **settings).fit(a, b).coef_.T.squeeze()


def least_squares_setups(name: str, inputs: Inputs) -> Solvers:
    a, b, weight = inputs["A"], inputs["b"], inputs["lambda"]
    sparse = scipy.sparse.issparse(a)
    if name == "ridge":
        solvers = ([] if sparse else ["cholesky"]) + ["lsqr", "sparse_cg"]
        return {each: coefficients(Ridge, a, b, alpha=weight, solver=each, copy_X=False) for each in solvers}
    if "group" in name:
        return {"FISTA": functools.partial(fista, a, b, *(share * weight for share in SHARES[name][:2]))}
    columns = a.tocsc() if sparse else np.asfortranarray(a)
    settings = {"alpha": weight / len(b), "l1_ratio": SHARES[name][0], "copy_X": False}
    grams = [False] if sparse or a.shape[0] < a.shape[1] else [False, True]
    return {f"precompute={gram}": coefficients(ElasticNet, columns, b, precompute=gram, **settings) for gram in grams}


def fista(a: Array, b: Array, l1: float, group: float, tol: float) -> Array:
    """With scaled columns, restarts and a step that adapts. It stands in, as no peer has a group lasso."""
    x = y = np.zeros(a.shape[1])
    gradient = ahead = a.T @ b
    squares = (a * a).sum(axis=0) if scipy.sparse.issparse(a) else np.einsum("ij,ij->j", a, a)
    scales, lipschitz, t = np.repeat(squares.reshape(-1, GROUP_SIZE).max(axis=1), GROUP_SIZE) + 1e-300, 1.0, 1.0
    while True:
        new = shrink(lipschitz * scales * y + ahead, l1, group) / (lipschitz * scales)
        new_gradient, move = a.T @ (b - a @ new), new - y
        if lipschitz * np.abs(scales * move).max() <= tol * (l1 + group):
            return new
        if (ahead - new_gradient) @ move > lipschitz * (scales * move @ move):
            lipschitz *= 2
            continue
        t = 1.0 if scales * move @ (new - x) < 0 else t
        last, t = t, (1 + np.sqrt(1 + 4 * t * t)) / 2
        y, ahead = new + (last - 1) / t * (new - x), new_gradient + (last - 1) / t * (new_gradient - gradient)
        x, gradient, lipschitz = new, new_gradient, 0.9 * lipschitz


def labelled(rng: np.random.Generator, rows: int, columns: int, per_row: int, classes: int) -> Inputs:
    a = design(rng, rows, columns, per_row)
    scores = a @ rng.standard_normal((columns, classes))
    labels = np.argmax(2 * scores / scores.std() + rng.gumbel(size=scores.shape), axis=1)
    return {"A": a, "b": labels.astype(float), "lambda": 1.0, "tol": ACCURACY}


def logistic_gap(inputs: Inputs, x: Array) -> float:
    a, b, weight = inputs["A"], inputs["b"].astype(int), inputs["lambda"]
    z = a @ x
    if x.ndim == 1:
        loss, slope = np.logaddexp(0, np.where(b == 1, -z, z)).sum(), expit(z) - b
    else:
        p = softmax(z, axis=1)
        loss, slope = -np.log(p[np.arange(len(b)), b]).sum(), p - np.eye(x.shape[1])[b]
    return float(np.sum((a.T @ slope + weight * x) ** 2) / (2 * weight) / (loss + weight / 2 * np.sum(x * x)))


def logistic_setups(inputs: Inputs) -> Solvers:
    a, b = inputs["A"], inputs["b"]
    solvers = ["lbfgs", "newton-cg"] + ["liblinear"] * int(b.max() == 1)
    solvers += ["newton-cholesky"] * int(a.shape[1] * b.max() <= 1000)
    return {each: coefficients(LogisticRegression, a, b, C=1 / inputs["lambda"], solver=each) for each in solvers}


def smooth_function(rng: np.random.Generator, rows: int, columns: int) -> Inputs:
    a = rng.standard_normal((rows, columns))
    b = np.sin(a @ rng.standard_normal(columns) / columns**0.5) + 0.1 * rng.standard_normal(rows)
    return {"A": a, "b": b, "lambda": 1.0, "gamma": 0.5 / columns, "tol": ACCURACY}


def kernel_residual(inputs: Inputs, x: Array) -> float:
    residual = inputs["b"] - rbf_kernel(inputs["A"], gamma=inputs["gamma"]) @ x - inputs["lambda"] * x
    return float(np.linalg.norm(residual) / np.linalg.norm(inputs["b"]))


def kernel_setups(inputs: Inputs) -> Solvers:
    """Both store the kernel matrix."""
    a, b, weight, gamma = inputs["A"], inputs["b"], inputs["lambda"], inputs["gamma"]

    def iterate(tol: float) -> Array:
        kernel = rbf_kernel(a, gamma=gamma)
        kernel.flat[:: len(b) + 1] += weight
        lower = scipy.sparse.linalg.LinearOperator(
            kernel.shape, lambda v: scipy.linalg.blas.dsymv(1.0, kernel.T, v), dtype=float
        )
        return scipy.sparse.linalg.cg(lower, b, rtol=tol)[0]

    model = KernelRidge(alpha=weight, kernel="rbf", gamma=gamma)
    return {"KernelRidge": lambda _: model.fit(a, b).dual_coef_, "rbf_kernel and SciPy's cg": iterate}


def case(
    solver: str,
    label: str,
    generate: Callable[..., Inputs],
    size: tuple[int, ...],
    setups: Setups,
    error: Callable[[Inputs, Array], float],
) -> Case:
    peer = "NumPy" if "group" in solver else "scikit-learn"
    return Case(
        name=f"library/{solver}/{label}",
        source=Path(solver),
        kernel=solver,
        outputs=("coefficients" if solver == "kernel_ridge" else "x",),
        generate=generate,
        size=size,
        reference=no_reference,
        peers=(TunedPeer((), peer, setups, error, ACCURACY),),
        repeats=15 if label == "small" else 3,
        goal=1.0,
        group=GROUP,
        tolerance=1.01 * ACCURACY,
        difference=functools.partial(first_output_error, error),
    )


def first_output_error(
    error: Callable[[Inputs, Array], float], inputs: Inputs, actual: Array, _expected: Array
) -> float:
    return error(inputs, actual[0])


def cases(tiny: bool) -> list[Case]:
    """Sizes are rows, columns, and the entries in a sparse row."""
    designs = {"small": (1000, 100, 0), "large": (20000, 1000, 0), "sparse": (50000, 20000, 30)}
    classified = {label: (*size, 2) for label, size in designs.items()} | {"classes": (10000, 100, 0, 10)}
    points = {"small": (1000, 10), "large": (8000, 10)}
    if tiny:
        designs, classified, points = {"small": (60, 20, 0)}, {"small": (60, 5, 0, 2)}, {"small": (50, 3)}
    return [
        *(
            case(
                name,
                label,
                functools.partial(penalised, name),
                size,
                functools.partial(least_squares_setups, name),
                functools.partial(duality_gap, name),
            )
            for name in SHARES
            for label, size in designs.items()
        ),
        *(case("logistic", label, labelled, size, logistic_setups, logistic_gap) for label, size in classified.items()),
        *(
            case("kernel_ridge", label, smooth_function, size, kernel_setups, kernel_residual)
            for label, size in points.items()
        ),
    ]
