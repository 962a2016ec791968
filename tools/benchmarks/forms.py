"""What the Python forms share. `loop` and `assign` let one form serve both NumPy and JAX."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import jax
import numpy as np

from .case import Array

MID, LO, HI = slice(1, -1), slice(0, -2), slice(2, None)


def loop(xp: ModuleType, count: int, body: Callable[[Any, Any], Any], state: Any, unroll: int = 1) -> Any:
    """Replaces `state` by `body(i, state)` for each i below `count`."""
    if xp is not np:
        return jax.lax.fori_loop(0, count, body, state, unroll=unroll)
    for i in range(count):
        state = body(i, state)
    return state


def assign(array: Array, index: Any, values: Array) -> Array:
    """`array[index] = values`. A NumPy array changes in place, so the caller must own it."""
    if not isinstance(array, np.ndarray):
        return array.at[index].set(values)
    array[index] = values
    return array


def with_interior(xp: ModuleType, grid: Array, interior: Array) -> Array:
    """Replaces the interior without an update in place, which XLA would follow with a copy."""
    inside = xp.pad(xp.ones(interior.shape, dtype=bool), 1)
    return xp.where(inside, xp.pad(interior, 1), grid)
