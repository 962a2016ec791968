"""Times sdlc's kernels on arrays that are already on the GPU."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .library import COUNTERS, Context
from .workloads import RATE, Workload, timed


def _caller(context: Context, work: Workload, gpu: int) -> Callable[[int], object]:
    def made(kernel: str, *inputs: int) -> Any:
        (result,) = context.call(kernel, *inputs, gpu=gpu).values()
        return result

    inputs: list[Any]
    if work.kernel == "cg":
        inputs = [made("poisson", work.shape[0]), made("alternating", work.size), 0.0]
    elif work.kernel == "logistic":
        inputs = [made("noise", *work.shape), made("alternating", work.shape[0]), RATE]
    elif work.kernel == "heat":
        inputs = [made("noise", *work.shape)]
    else:
        inputs = [made("alternating", work.size) for _ in range(1 if work.kernel == "unchanged" else 2)]

    def call(steps: int) -> None:
        results = context.call(work.kernel, *inputs, *([steps] if steps else []), gpu=gpu)
        if results.get("iterations", steps) != steps:
            raise ValueError(f"{work.kernel} stopped after {results['iterations']} of {steps} iterations")

    return call


def measure(folder: Path, target: str, work: Workload, repeats: int) -> dict[str, Any]:
    context = Context(folder, target)
    context.call("alternating", 1)
    gpu = context.counters()["device"]
    call = _caller(context, work, gpu)
    record: dict[str, Any] = timed(call, work, repeats)
    record["counters"] = context.counters()
    if work.steps:
        call(work.steps)
        short = context.counters()
        record["per_iteration"] = {name: (record["counters"][name] - short[name]) / work.steps for name in COUNTERS}
    else:
        # A call on two elements takes what Python, a launch and a wait take.
        tiny = Workload(work.kernel, (2,))
        record["seconds"] -= timed(_caller(context, tiny, gpu), tiny, repeats)["seconds"]
    return record
