"""The kernels of these tests, and their inputs."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

KERNELS = Path(__file__).with_name("kernels.cpp")
FINEST = {"SDLC_GRAIN": "1"}


def grids(rows: int, steps: int) -> dict[str, Any]:
    rng = np.random.default_rng(rows)
    v = rng.random(9 * rows, dtype=np.float32)
    return {"u": rng.random((rows, 11)), "v": v, "w": rng.random((rows, 5, 9)), "steps": steps}


def plate(rows: int, steps: int) -> dict[str, Any]:
    rng = np.random.default_rng(rows)
    return {"u": rng.random((rows, 11)), "source": rng.random(steps)}


def system(rows: int, offsets: list[int], steps: int) -> dict[str, Any]:
    rng = np.random.default_rng(rows)
    diagonals = [rng.random(rows - abs(offset)) / len(offsets) for offset in offsets]
    return {"A": scipy.sparse.diags_array(diagonals, offsets=offsets).tocsr(), "b": rng.random(rows), "steps": steps}


def assert_same_bits(actual: dict[str, Any], expected: dict[str, Any]) -> None:
    for name, array in expected.items():
        np.testing.assert_array_equal(actual[name], array, err_msg=name, strict=True)
