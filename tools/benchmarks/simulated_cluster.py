"""Runs a kernel's program on a cluster that SimGrid simulates, with one rank of one thread on each node."""

import itertools
import json
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .case import BenchmarkError
from .commands import build_native, run
from .paths import SDLC

HOST_SPEED = "1Gf"
"""Any speed does, if this machine is said to have it too: computation then takes the CPU time that it really took."""

SETTINGS = {
    # The runtime has no global state, so all ranks share one copy of the program.
    "smpi/privatization": "no",
    "smpi/host-speed": HOST_SPEED,
    "smpi/cpu-threshold": "0",
    # A message takes exactly the stated latency and bandwidth. The defaults describe one particular Ethernet.
    "smpi/lat-factor": "0:1",
    "smpi/bw-factor": "0:1",
    "network/crosstraffic": "0",
    "network/TCP-gamma": "0",
    # The defaults for most of these send a message from each rank to every other.
    "smpi/allreduce": "rdb",
    "smpi/bcast": "binomial_tree",
    "smpi/allgather": "bruck",
    "smpi/allgatherv": "mpich_rdb",
    "smpi/reduce_scatter": "mpich_rdb",
}


@dataclass(frozen=True)
class Cluster:
    """Nodes on one switch that never limits them."""

    ranks: int
    latency: float = 1.5e-6
    """Seconds from one node to another."""
    bandwidth: float = 12.5e9
    """Bytes a second that a node sends, and as many that it receives."""

    def platform(self) -> str:
        return f"""<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-{self.ranks - 1}" speed="{HOST_SPEED}"
           bw="{self.bandwidth}Bps" lat="{self.latency / 2}s" sharing_policy="SPLITDUPLEX"/>
</platform>
"""

    def machine_file(self) -> str:
        """What sdlc's cost models are told."""
        return f"""version = 1
node.ranks = 1
link.between_nodes = {{ latency_us = {self.latency * 1e6}, gb_per_s = {self.bandwidth / 1e9} }}
"""


def build(source: Path, kernel: str, folder: Path, *options: object, sdlc: Path = SDLC) -> Path:
    """Returns the program for `simulate`."""
    run(sdlc, "build", source, "--kernel", kernel, "--smpi", "-o", folder, *options)
    return folder / f"{kernel}.smpi"


def simulate(
    program: Path,
    cluster: Cluster,
    inputs: Mapping[str, object],
    options: Sequence[object] = (),
    *,
    computation: bool = True,
    timeout: int = 3600,
    wrapper: str = "",
) -> dict[str, Any]:
    """Returns what `--stats` writes, in simulated seconds. Without `computation`, only messages take time."""
    with tempfile.TemporaryDirectory() as scratch:
        platform, hosts, machine, stats = (Path(scratch) / name for name in ("p.xml", "hosts", "m.toml", "stats.json"))
        platform.write_text(cluster.platform())
        hosts.write_text("".join(f"node{rank}\n" for rank in range(cluster.ranks)))
        machine.write_text(cluster.machine_file())
        settings = {**SETTINGS, "smpi/simulate-computation": "yes" if computation else "no"}
        launcher = ["smpirun", "-np", cluster.ranks, "-platform", platform, "-hostfile", hosts]
        launcher += ["-wrapper", wrapper] if wrapper else []
        launcher += ["--log=root.thres:error", *(f"--cfg={name}:{value}" for name, value in settings.items())]
        words = [*(f"{name}={value}" for name, value in inputs.items()), *options]
        run("timeout", timeout, *launcher, program, *words, "--threads", 1, "--machine", machine, "--stats", stats)
        return dict(json.loads(stats.read_text()))


def pace(
    program: Path, cluster: Cluster, inputs: Mapping[str, object], options: Sequence[object], steps: int
) -> dict[str, Any]:
    """As `simulate`, for a kernel that ends with a loop of so many steps, which sums in each step or in each block.

    `step_seconds` is added. It follows from the median time between two of those rounds, so it leaves out the set-up.
    Short blocks count as much as full ones.
    """
    library = build_native("sum_times", "-shared", "-fPIC", "-I/usr/include/smpi", "-lsimgrid")
    with tempfile.NamedTemporaryFile("r") as log:
        stats = simulate(
            program, cluster, inputs, options, wrapper=f"env LD_PRELOAD={library} SDLC_SUM_TIMES={log.name}"
        )
        times = [float(line) for line in log]
    rounds = stats["blocks"] or steps
    sums = 1 if stats["blocks"] else len(times) // steps
    if stats["fallback_steps"] > 0 or rounds < 2 or not 0 < sums * rounds <= len(times):
        raise BenchmarkError(f"{program.name} made no regular rounds of sums, in {stats['blocks']} blocks")
    ends = times[::-sums][:rounds]
    periods = [later - earlier for later, earlier in itertools.pairwise(ends)]
    return stats | {"step_seconds": statistics.median(periods) * rounds / steps, "round_seconds": periods[::-1]}
