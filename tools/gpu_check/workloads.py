"""What is timed, for sdlc and its peers alike."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

RATE = 1e-7


@dataclass(frozen=True)
class Workload:
    kernel: str
    shape: tuple[int, ...]  # Of a vector, a grid or a data matrix.
    steps: int = 0  # Of a loop.
    bandwidth_goal: float = 0  # As a fraction of the copy bandwidth.
    speed_goal: float = 0  # As a multiple of the faster peer.

    @property
    def size(self) -> int:
        return self.shape[0] * (self.shape[1] if len(self.shape) > 1 else 1)

    @property
    def least_bytes(self) -> int:
        """What a call or a step must move if nothing stays in a cache. For CG, as CSR with 5 entries in a row."""
        each = {"unchanged": 16, "triad": 24, "inner": 16, "heat": 16, "logistic": 8, "cg": 5 * 12 + 4 + 11 * 8}
        return each[self.kernel] * self.size


def workloads(small: bool) -> dict[str, Workload]:
    """`small` is for simulators."""
    n = 2**12 if small else 2**27
    return {
        "copy": Workload("unchanged", (n,)),
        "triad": Workload("triad", (n,), bandwidth_goal=0.85),
        "dot": Workload("inner", (n,), bandwidth_goal=0.85),
        "heat": Workload("heat", (24, 24) if small else (8192, 8192), 2 if small else 40, bandwidth_goal=0.85),
        "cg-small": Workload("cg", (8, 8) if small else (100, 100), 2 if small else 80, speed_goal=2),
        "cg-million": Workload("cg", (16, 16) if small else (1000, 1000), 2 if small else 200, speed_goal=2),
        "cg-large": Workload("cg", (24, 24) if small else (3000, 3000), 2 if small else 50, speed_goal=1.5),
        "logistic": Workload("logistic", (96, 16) if small else (1_000_000, 256), 2 if small else 20, speed_goal=1.6),
    }


def least_seconds(call: Callable[[], object], repeats: int) -> float:
    call()
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        best = min(best, time.perf_counter() - start)
    return best


def timed(call: Callable[[int], object], work: Workload, repeats: int) -> dict[str, float]:
    """`call(steps)` must wait for the GPU. A step's time comes from runs of two lengths, and so leaves out set-up."""
    short = least_seconds(lambda: call(work.steps), repeats)
    if not work.steps:
        return {"call_seconds": short, "seconds": short}
    long = least_seconds(lambda: call(2 * work.steps), repeats)
    return {"call_seconds": long, "seconds": (long - short) / work.steps}
