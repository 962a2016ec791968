"""Times s-step loops beside their classical form, and checks that they agree: `tools/bench --s-step`."""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from .case import BenchmarkError
from .commands import run
from .paths import EXAMPLES, KERNELS, SDLC, WORKSPACE
from .simulated_cluster import Cluster, build, pace

FOLDER = WORKSPACE / "s-step"
SOURCES = {"cg": EXAMPLES / "cg.cpp"} | dict.fromkeys(("descent", "pipelined_cg", "fista"), KERNELS / "s_step.cpp")
LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
LOOPBACK_LINK = Cluster(2, latency=8e-6, bandwidth=2e9)

Inputs = dict[str, object]
Runner = Callable[[str, Inputs, Sequence[object]], dict[str, Any]]
"""Takes a kernel, its inputs and more options, and gives what --stats writes, with `step_seconds`."""


def regression(rows: int, columns: int, steps: int) -> Inputs:
    rng = np.random.default_rng(0)
    np.save(FOLDER / "A.npy", rng.standard_normal((rows, columns)))
    np.save(FOLDER / "b.npy", rng.standard_normal(rows))
    return {"A": FOLDER / "A.npy", "b": FOLDER / "b.npy", "lambda": 1, "steps": steps}


def poisson(width: int, length: int, steps: int) -> Inputs:
    """The points are numbered across the width first."""
    lines = (scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n)) for n in (width, length))
    scipy.sparse.save_npz(FOLDER / "A.npz", scipy.sparse.kronsum(*lines, format="csr"), compressed=False)
    np.save(FOLDER / "b.npy", np.random.default_rng(0).standard_normal(width * length))
    return {"A": FOLDER / "A.npz", "b": FOLDER / "b.npy", "tol": 0, "maxit": steps}


def steps_of(inputs: Inputs) -> int:
    return int(str(inputs.get("steps") or inputs["maxit"]))


def on_this_machine(ranks: int) -> Runner:
    def runner(kernel: str, inputs: Inputs, options: Sequence[object]) -> dict[str, Any]:
        words = [*(f"{name}={value}" for name, value in inputs.items()), *options, "--stats", FOLDER / "stats.json"]
        if ranks > 1:
            (FOLDER / "loopback.toml").write_text(LOOPBACK_LINK.machine_file())
            words += ["--ranks", ranks, "--threads", 1, "--split", "A:0", "--machine", FOLDER / "loopback.toml"]
        run(SDLC, "run", SOURCES[kernel], "--kernel", kernel, *words, "--repeat", 7, environment=LOOPBACK)
        stats = dict(json.loads((FOLDER / "stats.json").read_text()))
        calls = np.subtract(stats["call_seconds"], stats["call_inspection_seconds"])[1:]
        return stats | {"step_seconds": statistics.median(calls) / steps_of(inputs)}

    return runner


def on_cluster(cluster: Cluster) -> Runner:
    programs: dict[str, Path] = {}

    def runner(kernel: str, inputs: Inputs, options: Sequence[object]) -> dict[str, Any]:
        if kernel not in programs:
            programs[kernel] = build(SOURCES[kernel], kernel, FOLDER)
        return pace(programs[kernel], cluster, inputs, [*options, "--split", "A:0"], steps_of(inputs))

    return runner


def compare(
    title: str, runner: Runner, kernel: str, inputs: Inputs, settings: Sequence[str], brief: Inputs | None = None
) -> dict[str, float]:
    """Seconds a step for each setting, without set-up. `brief` replaces inputs of the loops that have no blocks."""
    seconds = {}
    for setting in ["off", *settings]:
        name, s = ("pipelined_cg", "off") if setting == "pipelined" else (kernel, setting)
        given = inputs | (brief or {}) if s == "off" else inputs
        with tempfile.TemporaryDirectory() as results:
            stats = runner(name, given, ["--s-step", s, "--out-dir", results])
            x = np.load(Path(results) / "x.npy")
            words = [f"{key}={value}" for key, value in given.items()]
            run(SDLC, "run", SOURCES[kernel], "--kernel", kernel, *words, "--s-step", "off", "--out-dir", results)
            expected = np.load(Path(results) / "x.npy")
        if not np.linalg.norm(x - expected) <= 1e-8 * np.linalg.norm(expected):
            raise BenchmarkError(f"{title}: the result with {setting} differs from the classical one")
        seconds[setting] = stats["step_seconds"]
        print(
            f"{title:44}{setting:>10}{seconds[setting] * 1e6:10.2f} us a step{seconds['off'] / seconds[setting]:7.2f}x"
            f"{stats['blocks']:6} blocks",
            flush=True,
        )
    return seconds


@dataclass(frozen=True)
class Plan:
    ranks: list[int]
    latencies: list[float]
    steps: list[str] | None


def measure(suites: Sequence[str], plan: Plan) -> dict[str, dict[str, float]]:
    results = {}

    def add(title: str, runner: Runner, kernel: str, inputs: Inputs, sizes: str, *more: str, **brief: int) -> None:
        settings = [*(plan.steps or [*sizes.split(), "auto"]), *more]
        results[title] = compare(title, runner, kernel, inputs, settings, dict(brief))

    if "tcp" in suites:
        add("descent, 2 ranks on TCP", on_this_machine(2), "descent", regression(1000, 400, 6400), "4 8 16 24 32 64")
        for side in (32, 64, 128):
            add(f"cg, {side} x {side}, 2 ranks on TCP", on_this_machine(2), "cg", poisson(side, side, 96), "4 8 12")
    if "hoisting" in suites:
        for rows, columns, steps in ((20000, 200, 300), (20000, 200, 30), (1000, 400, 300)):
            title = f"fista, {rows} x {columns}, {steps} steps"
            add(title, on_this_machine(1), "fista", regression(rows, columns, steps), "")
    for ranks in plan.ranks:
        for latency in plan.latencies:
            runner, where = on_cluster(Cluster(ranks, latency / 1e6)), f"{ranks} ranks, {latency:g} us (simulated)"
            # Simulating a sum on 1024 ranks takes a third of a second, so the classical loops take few steps.
            brief = max(8192 // max(ranks, 256), 8)
            if "descent" in suites:
                add(
                    f"descent, {where}",
                    runner,
                    "descent",
                    regression(16 * ranks, 100, 768),
                    "8 16 32 64 96",
                    steps=brief,
                )
            # Each rank has 256 rows: a line of 256 points, or a patch of 16 x 16 such as a partitioner would give it.
            for suite, width in (("cg", 256), ("cg-patches", 16)):
                if suite in suites:
                    inputs = poisson(width, 256 * ranks // width, 240 if ranks <= 256 else 120)
                    add(f"{suite}, {where}", runner, "cg", inputs, "4 8 12 16", "pipelined", maxit=brief)
    return results


def convergence() -> dict[str, list[tuple[int, float]]]:
    """CG's true residual after so many iterations."""
    inputs = poisson(64, 64, 0)
    matrix, b = scipy.sparse.load_npz(FOLDER / "A.npz"), np.load(FOLDER / "b.npy")
    curves: dict[str, list[tuple[int, float]]] = {}
    for s in ("off", "4", "8", "16"):
        for steps in range(20, 341, 20):
            on_this_machine(1)("cg", inputs | {"maxit": steps}, ["--s-step", s, "--out-dir", FOLDER / "x"])
            residual = np.linalg.norm(b - matrix @ np.load(FOLDER / "x" / "x.npy")) / np.linalg.norm(b)
            curves.setdefault(s, []).append((steps, float(residual)))
    return curves


def plot(results: dict[str, dict[str, float]], folder: Path) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    figures = {name: Figure(figsize=(6.4, 4.4), layout="constrained") for name in ("speed-up", "convergence")}
    axes = figures["speed-up"].subplots()
    for title, seconds in results.items():
        if steps := [int(setting) for setting in seconds if setting.isdigit()]:
            gains = [seconds["off"] / seconds[str(s)] for s in steps]
            axes.loglog([1, *steps], [1, *gains], "o--" if title.startswith("cg") else "o-", label=title, base=2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.set(xlabel="s", ylabel="speed-up over the classical loop")
    axes = figures["convergence"].subplots()
    for s, curve in convergence().items():
        axes.semilogy(*zip(*curve, strict=True), label="classical" if s == "off" else f"s = {s}")
    axes.set(xlabel="iterations of CG on a 64 x 64 Poisson problem", ylabel="true relative residual")
    for name, figure in figures.items():
        figure.axes[0].grid(alpha=0.3)
        figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
        with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sdlc"}):
            figure.savefig(folder / f"s-step-{name}.svg", metadata={"Date": None})


def main(words: Sequence[str]) -> int:
    suites = ["tcp", "hoisting", "descent", "cg", "cg-patches"]
    parser = argparse.ArgumentParser(prog="tools/bench --s-step", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)}; the last three are simulated"
    )
    parser.add_argument("--ranks", nargs="+", type=int, default=[256, 1024], metavar="P", help="simulated ranks")
    parser.add_argument("--latency", nargs="+", type=float, default=[1.5, 30], metavar="US")
    parser.add_argument("--steps", nargs="+", metavar="S", help="values of --s-step beside off")
    parser.add_argument("--json", type=Path, metavar="FILE", help="add the results to this file")
    parser.add_argument(
        "--plots", type=Path, metavar="FOLDER", help="write s-step-*.svg there, of all results in --json"
    )
    flags = parser.parse_args(words)
    if unknown := set(flags.suites) - set(suites):
        parser.error(f"there is no suite {min(unknown)}; choose among {', '.join(suites)}")
    FOLDER.mkdir(parents=True, exist_ok=True)
    results = json.loads(flags.json.read_text()) if flags.json and flags.json.exists() else {}
    try:
        results |= measure(flags.suites or suites, Plan(flags.ranks, flags.latency, flags.steps))
        if flags.json:
            flags.json.write_text(json.dumps(results, indent=2) + "\n")
        if flags.plots:
            plot(results, flags.plots)
    except BenchmarkError as error:
        print(f"FAILED: {error}", file=sys.stderr)
        return 1
    return 0
