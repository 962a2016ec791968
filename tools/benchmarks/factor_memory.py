"""`tools/bench --factor-memory`: the memory that `tsvd` and `nmf` need beside a large dense matrix."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from .case import Array, BenchmarkError
from .commands import run
from .paths import SDLC, WORKSPACE

RANK = 20
BLOCK_ROWS = 4096
MOST_MEMORY = 1.2
"""The goal for all ranks together, over the size of the data."""


def _fill(matrix: Array) -> Array:
    """Writes nonnegative parts plus noise, and returns the largest singular values."""
    rng = np.random.default_rng(0)
    m, n = matrix.shape
    parts = rng.random((RANK, n)) ** 3 / np.arange(1, RANK + 1)[:, None] ** 0.5
    block = rng.random((BLOCK_ROWS, RANK)) ** 3 @ parts + 0.1 * rng.random((BLOCK_ROWS, n))
    # Each block of rows is a multiple of the first, so the singular values are cheap to know.
    factors = rng.uniform(0.5, 1.5, m // BLOCK_ROWS)
    for number, factor in enumerate(factors):
        matrix[number * BLOCK_ROWS : (number + 1) * BLOCK_ROWS] = factor * block
    return np.linalg.norm(factors) * np.linalg.svdvals(block)[:RANK]


def _solve(folder: Path, exact: Array, name: str, source: str, *options: object, cap: int | None = None) -> Array:
    """Returns the statistics. The cap is on private memory; the compiler runs first, without it."""
    words = (SDLC, "run", name, f"A={source}", "--out-dir", folder / name, "--stats", folder / "stats.json", *options)
    if cap:
        np.save(folder / "one.npy", np.ones((1, 1)))
        run(SDLC, "run", name, f"A={folder / 'one.npy'}", "k=1")
    run(*(("prlimit", f"--data={cap}") if cap else ()), *words, f"k={RANK}")
    if name == "tsvd" and not np.allclose(np.load(folder / name / "S.npy"), exact, rtol=1e-6, atol=0):
        raise BenchmarkError("tsvd found other singular values")
    return json.loads((folder / "stats.json").read_text())


def main(words: list[str]) -> int:
    import h5py

    parser = argparse.ArgumentParser(prog="tools/bench --factor-memory", description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=4.0, help="the size of the matrix")
    parser.add_argument("--columns", type=int, default=1000)
    parser.add_argument("--only", choices=("hdf5", "npy"))
    flags = parser.parse_args(words)
    shape = (max(round(flags.gigabytes * 1e9 / 8 / flags.columns / BLOCK_ROWS), 1) * BLOCK_ROWS, flags.columns)
    size, ratio = 8 * shape[0] * shape[1], 0.0
    print(f"{shape[0]} x {shape[1]}, {size / 1e9:.2f} GB, k = {RANK}", flush=True)
    WORKSPACE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORKSPACE) as scratch:
        folder = Path(scratch)
        if flags.only != "npy":
            with h5py.File(folder / "A.h5", "w") as file:
                exact = _fill(file.create_dataset("A", shape, np.float64))
            stats = _solve(folder, exact, "tsvd", f"{folder / 'A.h5'}:/A", "--ranks", 2)
            ratio = sum(stats["rank_peak_memory_bytes"]) / size
            print(f"tsvd, HDF5, 2 ranks: {ratio:.3f} of the data in all, {stats['kernel_seconds']:.1f} s", flush=True)
            (folder / "A.h5").unlink()
        if flags.only != "hdf5":
            exact = _fill(np.lib.format.open_memmap(folder / "A.npy", "w+", np.float64, shape))
            for name in "tsvd", "nmf":
                stats = _solve(folder, exact, name, str(folder / "A.npy"), cap=size // 2)
                print(f"{name}, .npy, capped at half: {stats['kernel_seconds']:.1f} s", flush=True)
    return 1 if ratio > MOST_MEMORY else 0
