"""Checks sdlc on this machine's GPU against stored results, times it beside CuPy and JAX, and writes JSON."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from . import conformance, peers, timing
from .library import Context, KernelError
from .workloads import Workload, workloads

FOLDER = Path(__file__).resolve().parent.parent
# The settings that are swept unless the command line names others.
SWEEPS = {
    "BLOCKS_PER_MULTIPROCESSOR": [1, 2, 4],
    "BLOCK_POINTS": [256, 4096],
    "TILE_POINTS": [1024, 16384],
    "ONE_BLOCK_POINTS": [65536],
    "TILE_STEPS": [1, 4],
}
SWEPT_WORKLOADS = ["triad", "heat", "cg-small", "cg-million", "logistic"]
REPEATS = 3
Record = dict[str, Any]


def is_simulated(target: str) -> bool:
    return target.endswith("-sim")


def do_job(target: str, kind: str, name: str) -> Record:
    if kind == "probe":
        Context(FOLDER, target).call("alternating", 1)
        return {}
    if kind == "conformance":
        return conformance.check(FOLDER, target, name)
    work, repeats = workloads(is_simulated(target))[name], 1 if is_simulated(target) else REPEATS
    return timing.measure(FOLDER, target, work, repeats) if kind == "sdlc" else peers.measure(kind, work, repeats)


class Jobs:
    """Runs each job in a process of its own: a fault spoils a GPU's context, and only its end stops a hung kernel."""

    def __init__(self, seconds: float, job_seconds: float) -> None:
        self.deadline, self.job_seconds = time.monotonic() + seconds, job_seconds

    def run(self, target: str, kind: str, name: str = "", settings: dict[str, str] | None = None) -> Record:
        limit = min(self.job_seconds, self.deadline - time.monotonic())
        if limit < 1:
            return {"skipped": "out of time"}
        environment = {**os.environ, **(settings or {})}
        if kind not in peers.PEERS:  # Our copies of libraries must not displace theirs.
            paths = [os.environ.get("LD_LIBRARY_PATH"), str(FOLDER / "lib")]
            environment["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
        try:
            process = subprocess.run(
                [sys.executable, "-m", "gpu_check", "--job", target, kind, name],
                cwd=FOLDER,
                env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false", **environment},
                capture_output=True,
                text=True,
                errors="replace",
                timeout=limit,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return {"error": f"no end after {limit:.0f} s"} if limit == self.job_seconds else {"skipped": "out of time"}
        if process.returncode != 0:
            return {"error": process.stderr[-2000:].strip() or f"exit status {process.returncode}"}
        record: Record = json.loads(process.stdout.splitlines()[-1])
        return record


def trouble(record: Record) -> str:
    return str(record.get("error") or record.get("skipped") or "; ".join(record.get("problems", [])))


def describe_gpus(target: str) -> str:
    if is_simulated(target):
        return "simulated"
    query = ["nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv,noheader"]
    try:
        command = query if target == "cuda" else ["rocm-smi", "--showproductname", "--showdriverversion"]
        return subprocess.run(command, capture_output=True, text=True, timeout=10, check=False).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return "unknown"


def judge(entry: Record, work: Workload, copy_rate: float | None) -> None:
    """Adds rates and ratios. A peer that ran on the CPU counts for none."""
    seconds = entry["sdlc"].get("seconds", 0)
    if seconds <= 0:
        return
    entry["bytes_per_second"] = work.least_bytes / seconds
    if copy_rate:
        entry["of_copy_bandwidth"] = entry["bytes_per_second"] / copy_rate
    forms = [
        form for peer in peers.PEERS if entry.get(peer, {}).get("on_gpu") for form in entry[peer]["forms"].values()
    ]
    if rivals := [form["seconds"] for form in forms if form.get("seconds", 0) > 0]:
        entry["speed_up"] = min(rivals) / seconds
    for key, goal in (("of_copy_bandwidth", work.bandwidth_goal), ("speed_up", work.speed_goal)):
        if goal and key in entry:
            entry["goal"] = {key: goal, "met": entry[key] >= goal}


def summary(entry: Record) -> str:
    own = entry["sdlc"]
    if trouble(own):
        return trouble(own)
    counted = own.get("per_iteration", own["counters"])
    copied = counted["other_upload_bytes"] + counted["other_download_bytes"]
    parts = [f"{counted['launches']:g} launches, {counted['synchronizations']:g} waits, {copied:g} bytes copied"]
    if "bytes_per_second" in entry:
        parts.append(f"{own['seconds'] * 1e6:.1f} us, {entry['bytes_per_second'] / 1e9:.0f} GB/s")
    parts += [f"{entry[key]:.2f} {key}" for key in ("of_copy_bandwidth", "speed_up") if key in entry]
    return ("each iteration: " if "per_iteration" in own else "each call: ") + ", ".join(parts)


def check_target(target: str, options: argparse.Namespace, contents: Record, jobs: Jobs, report: Record) -> None:
    """Fills `report` in order of importance, as time may run out."""
    report.update(simulated=is_simulated(target), gpus=describe_gpus(target), conformance={}, benchmarks={}, sweeps=[])
    for name in contents["cases"] if "conformance" in options.parts else []:
        record = report["conformance"][name] = jobs.run(target, "conformance", name)
        print(f"{target} {name}: {trouble(record) or 'agrees'}", flush=True)
    chosen = {name: work for name, work in workloads(is_simulated(target)).items() if name in contents["workloads"]}
    entries = report["benchmarks"]
    for name, work in chosen.items() if "benchmarks" in options.parts else []:
        entries[name] = {"shape": work.shape, "least_bytes": work.least_bytes, "sdlc": jobs.run(target, "sdlc", name)}
    present = [peer for peer in peers.PEERS if "peers" in options.parts and importlib.util.find_spec(peer)]
    for name, entry in entries.items():
        entry.update({peer: jobs.run(target, peer, name) for peer in present if chosen[name].steps})
        if not is_simulated(target):
            judge(entry, chosen[name], entries.get("copy", {}).get("bytes_per_second"))
        print(f"{target} {name}: {summary(entry)}", flush=True)
    for variable, values in (dict(options.sweep) or SWEEPS).items() if "sweeps" in options.parts else []:
        for value in values:
            for name in (name for name in SWEPT_WORKLOADS if name in chosen):
                record = jobs.run(target, "sdlc", name, {f"SDLC_GPU_{variable}": str(value)})
                report["sweeps"].append({"setting": variable, "value": value, "workload": name, **record})
                outcome = trouble(record) or f"{record['seconds'] * 1e6:.1f} us"
                print(f"{target} {name} with {variable}={value}: {outcome}", flush=True)


def failures_in(report: Record) -> list[str]:
    failed = [name for name, record in report["conformance"].items() if trouble(record)]
    return failed + [name for name, entry in report["benchmarks"].items() if "error" in entry["sdlc"]]


def parse_sweep(text: str) -> tuple[str, list[int]]:
    name, _, values = text.partition("=")
    return name.removeprefix("SDLC_GPU_"), [int(value) for value in values.split(",")]


def main() -> int:
    contents = json.loads((FOLDER / "contents.json").read_text())
    parts = ["conformance", "benchmarks", "peers", "sweeps"]
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("-o", type=Path, default=Path("gpu-check.json"), help="the report (default: %(default)s)")
    parser.add_argument("--target", choices=contents["targets"], help="default: each one whose driver finds a GPU")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="default: all")
    parser.add_argument(
        "--sweep", action="append", type=parse_sweep, default=[], metavar="NAME=N,N", help="values of SDLC_GPU_NAME"
    )
    parser.add_argument("--seconds", type=float, default=450, help="for the whole run (default: %(default)s)")
    parser.add_argument("--job-seconds", type=float, default=60, help="for one case (default: %(default)s)")
    parser.add_argument("--job", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        try:
            print(json.dumps(do_job(*options.job)))
        except KernelError as error:
            print(json.dumps({"error": str(error)}))
        return 0

    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped; the report holds what was done."))
    start = time.monotonic()
    jobs = Jobs(options.seconds, options.job_seconds)
    report: Record = {"version": contents["version"], "targets": {}, "unavailable": {}}
    try:
        options.o.write_text("{}\n")
    except OSError as error:
        parser.error(f"cannot write {options.o}: {error.strerror}")
    try:
        for target in [options.target] if options.target else contents["targets"]:
            if problem := trouble(jobs.run(target, "probe")):
                report["unavailable"][target] = problem
                print(f"{target} is unavailable: {problem}", flush=True)
            else:
                check_target(target, options, contents, jobs, report["targets"].setdefault(target, {}))
    finally:
        report["seconds"] = time.monotonic() - start
        options.o.write_text(json.dumps(report, indent=2) + "\n")
    failed = [f"{target} {name}" for target, own in report["targets"].items() for name in failures_in(own)]
    verdict = f"Failed: {', '.join(failed)}" if failed else "Passed" if report["targets"] else "No target could run"
    print(f"{verdict}. The report is in {options.o}.")
    return 0 if verdict == "Passed" else 1


if __name__ == "__main__":
    sys.exit(main())
