"""Peers that are Python libraries. Each has a process of its own, which sleeps while anything else is timed."""

import functools
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jax.experimental.sparse import BCOO, BCSR

from . import store
from .case import Case, Form, Inputs, Timing

BUDGET_SECONDS = 0.5
FEWEST_REPEATS = 3
HOPELESS_RATIO = 2.0
"""Once the budget is spent, a form this many times slower than the best so far is not repeated."""
SETTLE_SECONDS = 0.1
"""How long OpenBLAS's and XLA's threads are given to stop spinning."""

Call = Callable[[], Any]


@dataclass(frozen=True)
class EagerPeer:
    """NumPy, or a library that is called like it."""

    forms: tuple[Form, ...]
    name: str = "NumPy"

    def measure(self, case: Case, folder: Path) -> list[Timing]:
        timings = _process(self.name).submit(_time_forms, self, case, folder).result()
        time.sleep(SETTLE_SECONDS)
        return timings

    def calls(self, inputs: Inputs) -> Iterator[tuple[str, Call]]:
        for form in self.forms:
            yield form.__name__, functools.partial(form, np, *inputs.values())


@dataclass(frozen=True)
class JaxPeer(EagerPeer):
    """Jitted JAX. Scalar inputs are constants of the compiled program, and arrays are on the device beforehand."""

    name: str = "JAX"

    def calls(self, inputs: Inputs) -> Iterator[tuple[str, Call]]:
        constants = {name: value for name, value in inputs.items() if isinstance(value, int | float)}
        dense = {name: jax.device_put(value) for name, value in inputs.items() if isinstance(value, np.ndarray)}
        sparse = {name: value for name, value in inputs.items() if scipy.sparse.issparse(value)}

        def traced(form: Form, arrays: Inputs) -> Any:
            return form(jnp, *((constants | arrays)[name] for name in inputs))

        def finish(compiled: Form, arrays: Inputs) -> Any:
            return jax.block_until_ready(compiled(arrays))  # type: ignore[no-untyped-call]

        layouts: tuple[Any, ...] = (BCSR, BCOO) if sparse else (None,)
        for layout in layouts:
            arrays = dense | {name: layout.from_scipy_sparse(value) for name, value in sparse.items()}
            for form in self.forms:
                label = f"{form.__name__}, {layout.__name__}" if sparse else form.__name__
                yield label, functools.partial(finish, jax.jit(functools.partial(traced, form)), arrays)


@functools.cache
def _process(_peer: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _time_forms(peer: EagerPeer, case: Case, folder: Path) -> list[Timing]:
    inputs, expected = store.load_inputs(folder), store.load_expected(folder)
    timings: list[Timing] = []
    for label, call in peer.calls(inputs):
        # This call compiles and warms up.
        case.check(f"{peer.name} ({label})", inputs, store.as_outputs(call()), expected)
        best = min((timing.seconds for timing in timings), default=np.inf)
        timings.append(Timing(peer.name, label, _median_seconds(call, case.repeats, HOPELESS_RATIO * best)))
    return timings


def _median_seconds(call: Call, repeats: int, hopeless: float) -> float:
    seconds: list[float] = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
        del result
        if sum(seconds) > BUDGET_SECONDS and (len(seconds) >= FEWEST_REPEATS or min(seconds) > hopeless):
            break
    return statistics.median(seconds)
