"""Peers whose own tolerances mean something else than ours, each run at the loosest that reaches the same accuracy."""

import functools
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..case import Array, Inputs
from ..python_peers import Call, EagerPeer

SHORT_SECONDS = 0.05
"""A set-up is dropped once it takes longer than this, and half as long again as an earlier one."""

Setups = Callable[[Inputs], dict[str, Callable[[float], Array]]]
"""Gives solvers by name, each a function of its tolerance. Its own work, such as transposing, is not timed."""


@dataclass(frozen=True)
class TunedPeer(EagerPeer):
    setups: Setups | None = None
    error: Callable[[Inputs, Array], float] | None = None
    accuracy: float = 1e-8

    def calls(self, inputs: Inputs) -> Iterator[tuple[str, Call]]:
        assert self.setups and self.error
        warnings.simplefilter("ignore")
        best = np.inf
        for name, solve in self.setups(inputs).items():
            digits = round(-np.log10(self.accuracy)) - 4
            while digits < 16:
                start = time.perf_counter()
                answer = solve(10.0**-digits)
                seconds, excess = time.perf_counter() - start, self.error(inputs, answer) / self.accuracy
                if seconds > max(1.5 * best, SHORT_SECONDS):
                    break
                if excess <= 1:
                    best = min(best, seconds)
                    yield f"{name}, tol=1e-{digits}", functools.partial(solve, 10.0**-digits)
                    break
                # No error falls faster than the square of the tolerance.
                digits += max(int(np.log10(excess) / 2), 1)


def no_reference(*_: Any) -> Array:
    """For cases whose answers carry their own proof, such as a duality gap."""
    return np.zeros(0)
