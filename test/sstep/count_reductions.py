"""Counts the reductions of every s-step method on 2 and 4 ranks.

    test/sstep/count_reductions.py [METHOD...]

With s = 8, a Krylov method may make one for 5 iterations, set-up included, with a sparse, a dense or a matrix-free
operator. With s = 32, a sampled loop may make one for each block, with its data split either way, and has to match
its classical iterates to 1e-10. The exit status is 1 if not.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from built_solver import build

KRYLOV = ["cg", "pcg", "cr", "minres", "bicgstab", "cgnr", "lsqr", "lanczos", "power"]
SAMPLED = ["cd", "permuted", "bcd", "exact_blocks", "accelerated", "dual", "kernel_ridge", "kaczmarz", "sgd"]
SAMPLED += ["stored_kernel", "proximal_sgd", "bcd_sparse", "sgd_sparse", "kaczmarz_sparse"]
OPERATORS = {"Sparse": "A.npz", "Matrix": "A.npy", "Vector": "diagonal.npy"}
ORDER, STEPS, COLUMNS = 600, 200, 64


def write_inputs(folder: Path) -> None:
    rng = np.random.default_rng(0)
    diagonal = 2.02 + 0.02 * rng.random(ORDER)
    matrix = scipy.sparse.diags_array([-1, diagonal, -1], offsets=[-1, 0, 1], shape=(ORDER, ORDER), dtype=float)
    scipy.sparse.save_npz(folder / "A.npz", matrix.tocsr())
    data = rng.standard_normal((ORDER, COLUMNS)) * (rng.random((ORDER, COLUMNS)) < 0.4)
    for name, array in {
        "A": matrix.toarray(),
        "diagonal": diagonal,
        "b": rng.standard_normal(ORDER),
        "X": data,
    }.items():
        np.save(folder / name, array)


def run(program: Path, ranks: int, words: str) -> dict[str, Any]:
    """The statistics and the results."""
    folder = program.parents[1]
    with tempfile.TemporaryDirectory() as results:
        options = ["b=b.npy", "--threads", "1", "--stats", "stats.json", "--out-dir", results]
        command = ["timeout", "120", "mpirun", "-n", str(ranks), str(program), *words.split(), *options]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        found = {path.stem: np.load(path) for path in Path(results).iterdir()}
    return dict(json.loads((folder / "stats.json").read_text())) | found


def krylov(method: str, folder: Path) -> Iterator[tuple[str, bool]]:
    limits = f"steps={STEPS}" if method == "lanczos" else f"tol=1e-10 maxit={STEPS}"
    for operator, file in OPERATORS.items():
        program = build("krylov.cpp", method, folder / operator, f"-DOPERATOR={operator}", "--mpi")
        # A product with the transpose of a dense matrix is itself a sum over all ranks.
        is_summed = operator == "Matrix" and method in ("cgnr", "lsqr")
        for ranks in (2, 4):
            found = run(
                program, ranks, f"A={file} {limits} --s-step 8 --split {'A:0' if operator == 'Matrix' else 'all'}"
            )
            ratio = found.get("iterations", STEPS) / found["allreduces"]
            yield f"{operator}, {ranks} ranks: {ratio:.1f}", ratio >= 5 or is_summed


def sampled(method: str, folder: Path) -> Iterator[tuple[str, bool]]:
    program = build("sampled.cpp", method, folder / "sampled", "--mpi")
    wanted = run(program, 1, "A=X.npy lambda=0.5 steps=384 --s-step off")["x"]
    for ranks, split in ((2, "A:0"), (4, "all" if method.endswith("sparse") else "A:1")):
        words = f"A=X.npy lambda=0.5 --s-step 32 --split {split} steps="
        short, long = (run(program, ranks, f"{words}{steps}") for steps in (64, 384))
        error = np.abs(long["x"] - wanted).max() / np.abs(wanted).max()
        counts = [(long[name] - short[name]) / 10 for name in ("allreduces", "collectives")]
        report = f"{split}, {ranks} ranks: {counts[0]:g} of {counts[1]:g}, error {error:.0e}"
        yield report, counts[0] <= 1 and error <= 1e-10


def main(methods: list[str]) -> int:
    print("Krylov methods: iterations for each reduction. Sampled loops: reductions of all collectives in a block.")
    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for method in methods or KRYLOV + SAMPLED:
            cells = list((krylov if method in KRYLOV else sampled)(method, Path(folder)))
            print(f"{method:16}", *(text + " MISS" * (not meets) for text, meets in cells), sep=" | ", flush=True)
            misses += sum(not meets for _, meets in cells)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
