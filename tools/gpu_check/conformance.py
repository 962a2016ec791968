"""Compares a target with stored results of the interpreter."""

from __future__ import annotations

import math
import os
import pickle
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .library import ELEMENTS, Context, Dense, KernelError, Sparse

# "finest grain" forces the paths for large arrays, and "streamed" leaves the inputs in the host's memory.
MODES = {
    "default": {},
    "finest grain": {"SDLC_GRAIN": "1", "SDLC_GPU_POISON": "1"},
    "streamed": {"SDLC_GPU_RESIDENT_PERCENT": "0"},
    "no libraries": {"SDLC_GPU_LIBRARIES": "0"},
}
FLOAT32_TOLERANCE = 1e-5


@dataclass
class StoredCase:
    kernel: str
    inputs: list[Any]
    results: dict[str, Any]
    error: str  # If the call must fail, the end of its message.
    tolerance: float  # Relative to the largest element of a result.
    counts: list[str]  # Results that count iterations, and so may be off by one.


def _numbers(array: Dense) -> list[Any]:
    return [number for (number,) in struct.iter_unpack(ELEMENTS[array.element][2], array.data)]


def difference(found: Any, expected: Any, tolerance: float) -> str | None:
    """How `found` differs from what was expected, or None."""
    if isinstance(expected, Sparse):
        if (found.shape, found.offsets, found.indices) != (expected.shape, expected.offsets, expected.indices):
            return "has another pattern"
        return difference(found.values, expected.values, tolerance)
    if isinstance(expected, Dense):
        if found.shape != expected.shape:
            return f"has shape {found.shape}, not {expected.shape}"
        tolerance = max(tolerance, FLOAT32_TOLERANCE) if expected.element == "float32" else tolerance
        found, expected = _numbers(found), _numbers(expected)
    else:
        found, expected = [found], [expected]
    allowed = tolerance * max((abs(x) for x in expected if isinstance(x, float) and math.isfinite(x)), default=0)
    for k, x in enumerate(expected):
        if not (found[k] == x or abs(found[k] - x) <= allowed or (math.isnan(found[k]) and math.isnan(x))):
            return f"has {found[k]} at element {k}, not {x}"
    return None


def _problems(context: Context, case: StoredCase, repeats: bool) -> list[str]:
    try:
        results = context.call(case.kernel, *case.inputs)
    except KernelError as error:
        return [] if case.error and str(error).endswith(case.error) else [str(error)]
    if case.error:
        return [f"it did not fail with '{case.error}'"]
    problems = ["an array operation ran on the host"] if context.counters()["host_operations"] else []
    for name, expected in case.results.items():
        if name in case.counts and abs(results[name] - expected) <= 1:
            continue
        if problem := difference(results[name], expected, case.tolerance):
            problems.append(f"{name} {problem}")
    if repeats and context.call(case.kernel, *case.inputs) != results:
        problems.append("a second call gave other bits")
    return problems


def check(folder: Path, target: str, name: str) -> dict[str, Any]:
    case = pickle.loads((folder / "cases" / f"{name}.pickle").read_bytes())
    problems = []
    counters: dict[str, dict[str, int]] = {}
    for mode, settings in MODES.items():
        if mode == "no libraries" and not counters["default"]["library_calls"]:
            continue
        os.environ.update(settings)
        context = Context(folder, target)
        problems += [f"{mode}: {problem}" for problem in _problems(context, case, not settings)]
        counters[mode] = context.counters()
        for variable in settings:
            del os.environ[variable]
    return {"problems": problems, "counters": counters}
