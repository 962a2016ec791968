"""The same workloads in CuPy and JAX. Where a library has several ways, each is timed."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from .workloads import RATE, Workload, timed

PEERS = ("cupy", "jax")
Forms = dict[str, Callable[[int], Any]]
Step = Callable[..., Any]


def _poisson_rows(xp: Any, side: int) -> tuple[Any, Any]:
    """Five columns and values for each row. A neighbour beyond the edge is a stored zero."""
    row = xp.arange(side * side, dtype=xp.int32)[:, None]
    i, j = row // side + xp.asarray([-1, 0, 0, 0, 1]), row % side + xp.asarray([0, -1, 0, 1, 0])
    inside = (i >= 0) & (i < side) & (j >= 0) & (j < side)
    columns = xp.where(inside, i * side + j, row).astype(xp.int32)
    return columns, xp.where(inside, xp.asarray([-1.0, -1.0, 4.0, -1.0, -1.0]), 0.0)


def _alternating(xp: Any, n: int) -> Any:
    return (xp.arange(n) % 2).astype(xp.float64)


def _cg_step(xp: Any, product: Callable[[Any], Any], state: Any) -> Any:
    x, r, p, rs = state
    Ap = product(p)
    alpha = rs / xp.dot(p, Ap)
    r = r - alpha * Ap
    rs_new = xp.dot(r, r)
    return x + alpha * p, r, r + (rs_new / rs) * p, rs_new


def _cg_start(xp: Any, b: Any) -> Any:
    return xp.zeros_like(b), b, b, xp.dot(b, b)


def _logistic_step(xp: Any, X: Any, y: Any, w: Any) -> Any:
    return w + RATE * ((y - 1.0 / (1.0 + xp.exp(-(X @ w)))) @ X)


def _average(up: Any, down: Any, left: Any, right: Any) -> Any:
    return 0.25 * (up + down + left + right)


def _neighbours(u: Any) -> tuple[Any, ...]:
    return u[:-2, 1:-1], u[2:, 1:-1], u[1:-1, :-2], u[1:-1, 2:]


def _triad(x: Any, y: Any) -> Any:
    return x + 3.0 * y


def eager_forms(xp: Any, sparse: Any, fuse: Callable[[Step], Step], work: Workload) -> Forms:
    """For CuPy, or for NumPy and SciPy. The loops never test for convergence, which spares them a wait."""

    def loop(step: Step, state: Any, steps: int) -> Any:
        for _ in range(steps):
            state = step(state)
        return state

    if work.kernel == "cg":
        columns, values = _poisson_rows(xp, work.shape[0])
        offsets = 5 * xp.arange(work.size + 1, dtype=xp.int32)
        A = sparse.csr_matrix((values.ravel(), columns.ravel(), offsets), shape=(work.size, work.size))
        A.sum_duplicates()
        b = _alternating(xp, work.size)
        solve = importlib.import_module(f"{sparse.__name__}.linalg").cg
        exact = {"rtol" if "rtol" in inspect.signature(solve).parameters else "tol": 0, "atol": 0}
        return {
            "loop": lambda steps: loop(partial(_cg_step, xp, A.dot), _cg_start(xp, b), steps)[0],
            "linalg.cg": lambda steps: solve(A, b, maxiter=steps, **exact)[0],
        }
    if work.kernel == "logistic":
        X, y = xp.random.standard_normal(work.shape), _alternating(xp, work.shape[0])
        return {"loop": partial(loop, partial(_logistic_step, xp, X, y), xp.zeros(work.shape[1]))}
    if work.kernel == "heat":
        average = fuse(_average)

        def step(u: Any) -> Any:
            u[1:-1, 1:-1] = average(*_neighbours(u))
            return u

        return {"loop": partial(loop, step, xp.random.standard_normal(work.shape))}
    x, y = _alternating(xp, work.size), _alternating(xp, work.size)
    function = {"unchanged": lambda x, _: x.copy(), "triad": fuse(_triad), "inner": xp.dot}[work.kernel]
    return {"call": lambda _: function(x, y)}


def jax_forms(jax: Any, work: Workload) -> Forms:
    xp = jax.numpy

    def compiled(step: Step, start: Any, *operands: Any) -> Callable[[int], Any]:
        """With its length fixed, XLA can run a loop without reading its condition."""
        run = jax.jit(
            lambda steps, state, *data: jax.lax.fori_loop(0, steps, lambda _, s: step(*data, s), state),
            static_argnums=0,
        )
        return lambda steps: jax.tree_util.tree_leaves(run(steps, start, *operands))[0]

    if work.kernel == "cg":
        columns, values = _poisson_rows(xp, work.shape[0])
        sparse = importlib.import_module("jax.experimental.sparse")
        offsets = 5 * xp.arange(work.size + 1, dtype=xp.int32)
        A = sparse.CSR((values.ravel(), columns.ravel(), offsets), shape=(work.size, work.size))
        start = _cg_start(xp, _alternating(xp, work.size))
        return {
            "csr": compiled(lambda A, s: _cg_step(xp, lambda p: A @ p, s), start, A),
            "padded rows": compiled(
                lambda J, V, s: _cg_step(xp, lambda p: (V * p[J]).sum(0), s), start, columns.T, values.T
            ),
        }
    if work.kernel in ("logistic", "heat"):
        X = jax.random.normal(jax.random.PRNGKey(1), work.shape, xp.float64)
        if work.kernel == "heat":
            return {"loop": compiled(lambda u: u.at[1:-1, 1:-1].set(_average(*_neighbours(u))), X)}
        y = _alternating(xp, work.shape[0])
        return {"loop": compiled(partial(_logistic_step, xp), xp.zeros(work.shape[1]), X, y)}
    x, y = _alternating(xp, work.size), _alternating(xp, work.size)
    function = jax.jit({"unchanged": lambda x, _: xp.copy(x), "triad": _triad, "inner": xp.dot}[work.kernel])
    return {"call": lambda _: function(x, y)}


def measure(peer: str, work: Workload, repeats: int) -> dict[str, Any]:
    library = importlib.import_module(peer)
    if peer == "jax":
        library.config.update("jax_enable_x64", True)
        forms, wait = jax_forms(library, work), library.block_until_ready
        device = library.devices()[0]
        record = {"device": device.device_kind, "on_gpu": device.platform != "cpu"}
    else:
        forms = eager_forms(library, importlib.import_module("cupyx.scipy.sparse"), library.fuse, work)
        name = library.cuda.runtime.getDeviceProperties(library.cuda.Device().id)["name"]
        record = {"device": name.decode(), "on_gpu": True}

        def wait(_: Any) -> None:
            library.cuda.Device().synchronize()

    def attempt(form: Callable[[int], Any]) -> dict[str, Any]:
        try:
            return timed(lambda steps: wait(form(steps)), work, repeats)
        except Exception as error:  # One form that a version lacks must not cost us the others.
            return {"error": repr(error)}

    return {**record, "version": library.__version__, "forms": {name: attempt(form) for name, form in forms.items()}}
