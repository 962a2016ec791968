"""Strong and weak scaling of the examples on a simulated cluster: `tools/bench --simulated`."""

import argparse
import dataclasses
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import solvers, store
from .case import BenchmarkError, Case
from .paths import WORKSPACE
from .simulated_cluster import Cluster, build, simulate

STEPS = 6


@dataclass(frozen=True)
class Problem:
    case: str
    size: Callable[[int], tuple[int, ...]]
    """For so many ranks, with the same share for each."""

    def at(self, ranks: int) -> Case:
        case = next(case for case in solvers.cases(tiny=True) if case.name == self.case)
        return dataclasses.replace(case, size=(STEPS, *self.size(ranks)))


PROBLEMS = {
    "cg": Problem("solvers/cg/7-point", lambda ranks: (round((2048 * ranks) ** (1 / 3)),)),
    "heat": Problem("solvers/heat", lambda ranks: (round(128 * ranks**0.5),) * 2),
    "logistic": Problem("solvers/logistic", lambda ranks: (256 * ranks, 64)),
}


@dataclass(frozen=True)
class Point:
    """Times are in simulated seconds."""

    ranks: int
    iteration: float
    """In the fastest call after the first, without its inspection."""
    set_up: float
    """Opening, planning and reading, and all that the first call takes beyond its iterations."""
    grid: list[int]
    error: float


def measure(
    case: Case, program: Path, cluster: Cluster, inputs: Path, *, computation: bool, options: Sequence[object] = ()
) -> Point:
    """Also checks the answer."""
    folder = store.prepare(case, inputs)
    # Measured computation is noisy, but the largest simulations are too slow to repeat.
    calls = 4 if computation and cluster.ranks <= 256 else 2
    with tempfile.TemporaryDirectory() as results:
        options = [*options, "--s-step", "off", "--repeat", calls, "--out-dir", results]
        stats = simulate(program, cluster, store.arguments(folder), options, computation=computation)
        outputs = [np.load(Path(results) / f"{name}.npy") for name in case.outputs]
    error = case.check(
        f"sdlc on {cluster.ranks} ranks", store.load_inputs(folder), outputs, store.load_expected(folder)
    )
    iterations = float(np.min(np.subtract(stats["call_seconds"], stats["call_inspection_seconds"])[1:]))
    set_up = stats["read_seconds"] + stats["call_seconds"][0] - iterations
    return Point(cluster.ranks, iterations / STEPS, set_up, stats["grid"], error)


def _series(name: str, counts: Sequence[int], latency: float) -> dict[str, list[Point]]:
    """Strong scaling solves the largest problem of weak scaling. `messages` is weak scaling with free computation."""
    problem, largest = PROBLEMS[name], max(counts)
    example = problem.at(largest)
    program = build(example.source, example.kernel, WORKSPACE / "simulated")

    def point(series: str, ranks: int) -> Point:
        case = problem.at(largest if series == "strong" else ranks)
        found = measure(case, program, Cluster(ranks, latency), WORKSPACE / "inputs", computation=series != "messages")
        print(
            f"{name:9}{series:9}{ranks:6} ranks{found.iteration * 1e6:10.1f} us an iteration"
            f"{found.set_up * 1e6:10.0f} us of set-up   grid {found.grid}   error {found.error:.1e}",
            flush=True,
        )
        return found

    weak = [point("weak", ranks) for ranks in counts]
    return {
        "weak": weak,
        "strong": [point("strong", ranks) for ranks in counts[:-1]] + weak[-1:],
        "messages": [point("messages", ranks) for ranks in counts],
    }


def plot(results: dict[str, dict[str, list[Point]]], folder: Path) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    charts = {
        "strong": ("Strong scaling", "iteration", "µs per iteration"),
        "weak": ("Weak scaling", "iteration", "µs per iteration"),
        "set-up": ("Set-up at a fixed size per rank", "set_up", "µs"),
    }
    for chart, (title, field, unit) in charts.items():
        figure = Figure(figsize=(6, 3.8), layout="constrained")
        axes = figure.subplots()
        for number, (name, series) in enumerate(results.items()):
            lines = [("strong", "o-")] if chart == "strong" else [("weak", "o-"), ("messages", "x--")]
            for kind, style in lines:
                points = [point for point in series[kind] if getattr(point, field) > 1e-7]
                ranks, times = [point.ranks for point in points], [getattr(point, field) * 1e6 for point in points]
                label = f"{name}, messages only" if kind == "messages" else name
                axes.loglog(ranks, times, style, color=f"C{number}", label=label)
        counts = [point.ranks for point in next(iter(results.values()))["weak"]]
        axes.set_xticks(counts, map(str, counts))
        axes.set_xticks([], minor=True)
        axes.set(title=f"{title} (simulated)", xlabel="ranks", ylabel=f"simulated {unit}")
        axes.grid(alpha=0.3)
        figure.legend(loc="outside lower center", ncols=len(results), frameon=False, fontsize="small")
        with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sdlc"}):
            figure.savefig(folder / f"scaling-{chart}.svg", metadata={"Date": None})


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="tools/bench --simulated", description=__doc__)
    parser.add_argument("problems", nargs="*", metavar="PROBLEM", help=f"any of {', '.join(PROBLEMS)}")
    parser.add_argument("--ranks", nargs="+", type=int, default=[4, 16, 64, 256, 1024], metavar="P")
    parser.add_argument("--latency", type=float, default=1.5, metavar="US", help="between two nodes (default: 1.5)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results there")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="write scaling-*.svg there")
    flags = parser.parse_args(words)
    if unknown := set(flags.problems) - set(PROBLEMS):
        parser.error(f"there is no problem {min(unknown)}; choose among {', '.join(PROBLEMS)}")
    if min(flags.ranks) < 1:
        parser.error("--ranks takes positive numbers")
    if flags.plots:
        flags.plots.mkdir(parents=True, exist_ok=True)
    print("All times are simulated.")
    try:
        results = {name: _series(name, sorted(flags.ranks), flags.latency / 1e6) for name in flags.problems or PROBLEMS}
    except BenchmarkError as error:
        print(f"FAILED: {error}", file=sys.stderr)
        return 1
    if flags.json:
        flags.json.write_text(json.dumps(results, default=dataclasses.asdict, indent=2) + "\n")
    if flags.plots:
        plot(results, flags.plots)
    return 0
