"""Compares s-step solvers with their classical loops on every matrix in a folder.

    test/sstep/campaign.py DATA/sparse [--ranks P] [--solvers cg,lsqr] [--types float] [--matrices nos3,fv1]

Wherever the classical loop reaches the tolerance, so must each s, in at most 1.25 times the iterations (BiCGStab: 2),
with a true residual at most 10 times the larger of the tolerance and the classical one. The exit status is 1 if not.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
SDLC = Path(os.environ.get("SDLC_BUILD", HERE.parents[1] / "build")) / "bin" / "sdlc"
DEFINITE, SYMMETRIC, SQUARE, ANY = {"cg", "pcg", "cr"}, {"minres"}, {"bicgstab"}, {"cgnr", "lsqr"}
TOLERANCES = {"double": "1e-8", "float": "1e-4"}


@dataclass
class Outcome:
    iterations: int
    residual: float
    blocks: int
    fallbacks: int


def solvers_for(matrix: scipy.sparse.csr_array) -> set[str]:
    if matrix.shape[0] != matrix.shape[1]:
        return ANY
    if (matrix != matrix.T).nnz > 0:
        return ANY | SQUARE
    return ANY | SQUARE | SYMMETRIC | (DEFINITE if matrix.diagonal().min() > 0 else set())


def right_sides(matrix: scipy.sparse.csr_array, kinds: list[str]) -> Iterator[tuple[str, NDArray[np.float64]]]:
    noise = np.random.default_rng(0).standard_normal(matrix.shape[0])
    for kind in kinds:
        if kind == "image":
            yield kind, matrix @ np.ones(matrix.shape[1])
        elif kind == "eigenvector":
            vector = scipy.sparse.linalg.svds(matrix, k=1, tol=1e-10, rng=0)[0][:, 0]
            yield kind, vector + 1e-6 * noise / np.linalg.norm(noise)
        else:
            yield kind, noise * (kind == "random")


class Campaign:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    def program(self, solver: str, element: str) -> Path:
        folder = (self.options.programs or self.folder) / element
        if not (folder / solver).exists():
            words = ["build", HERE / "krylov.cpp", "--kernel", solver, "-o", folder, f"-DREAL={element}"]
            subprocess.run([SDLC, *words, *(["--mpi"] if self.options.ranks else [])], check=True)
        return Path(folder / solver)

    def solve(
        self, solver: str, element: str, s: str, matrix: scipy.sparse.csr_array, b: NDArray[np.float64]
    ) -> Outcome:
        options = self.options
        words = ["A=A.npz", "b=b.npy", f"tol={options.tol or TOLERANCES[element]}", f"maxit={self.limit(s)}"]
        words += ["--s-step", s, "--out-dir", "out", "--stats", "stats.json", "--threads", "1"]
        words += ["--machine", options.machine] if options.machine else []
        launcher = ["mpirun", "-n", str(options.ranks)] if options.ranks else []
        words += ["--split", "A:0"] if options.ranks else []
        subprocess.run(
            [*launcher, self.program(solver, element), *words], cwd=self.folder, check=True, capture_output=True
        )
        residual = b - matrix @ np.load(self.folder / "out/x.npy").astype(float)
        if solver in ANY:
            residual, b = matrix.T @ residual, matrix.T @ b
        stats = json.loads((self.folder / "stats.json").read_text())
        relative = float(np.linalg.norm(residual) / (np.linalg.norm(b) or 1))
        return Outcome(
            int(np.load(self.folder / "out/iterations.npy")), relative, stats["blocks"], stats["fallback_steps"]
        )

    def limit(self, s: str) -> int:
        return int(self.options.maxit) * (1 if s == "off" else 3)

    def compare(
        self, name: str, solver: str, element: str, matrix: scipy.sparse.csr_array, b: NDArray[np.float64]
    ) -> int:
        """Prints one line, and returns the number of misses."""
        classical = self.solve(solver, element, "off", matrix, b)
        if classical.iterations >= self.options.maxit or not np.isfinite(classical.residual):
            return 0
        allowed = max(float(self.options.tol or TOLERANCES[element]), classical.residual)
        cells, misses = [], 0
        for s in self.options.steps.split(","):
            found = self.solve(solver, element, s, matrix, b)
            ratio = found.iterations / max(classical.iterations, 1)
            missed = ratio > (2 if solver in SQUARE else 1.25) or not found.residual <= 10 * allowed
            misses += missed
            per_wait = found.iterations / max(found.blocks + found.fallbacks, 1)
            cells.append(
                f"{s}: {ratio:4.2f} {found.residual / allowed:4.1f} {per_wait:4.1f}{' MISS' if missed else ''}"
            )
        print(f"{name:24} {solver:8} {element:6} {classical.iterations:5} | " + " | ".join(cells), flush=True)
        return misses

    def run(self) -> int:
        options, misses = self.options, 0
        print("For each s: iterations and true residual, over the classical ones; iterations per block or fallback.")
        for path in sorted(options.data.glob("*.mtx*")):
            name = path.name.split(".")[0]
            if options.matrices and name not in options.matrices.split(","):
                continue
            given = scipy.sparse.csr_array(scipy.io.mmread(path), dtype=float)
            if given.shape[1] == 1:
                continue
            solvers = solvers_for(given) & set(options.solvers.split(","))
            for kind, side in right_sides(given, options.sides.split(",")):
                for element in options.types.split(","):
                    rounding = np.float32 if element == "float" else np.float64
                    matrix, b = given.astype(rounding).astype(float), side.astype(rounding).astype(float)
                    scipy.sparse.save_npz(self.folder / "A.npz", matrix, compressed=False)
                    np.save(self.folder / "b.npy", b)
                    misses += sum(self.compare(f"{name}/{kind}", each, element, matrix, b) for each in sorted(solvers))
        return misses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--matrices", help="default: all")
    parser.add_argument("--solvers", default=",".join(DEFINITE | SYMMETRIC | SQUARE | ANY))
    parser.add_argument("--types", default="double,float")
    parser.add_argument("--sides", default="random,image,eigenvector,zero", help="kinds of right-hand side")
    parser.add_argument("--steps", default="2,4,8,16,auto")
    parser.add_argument("--tol", help="default: 1e-8 in double, 1e-4 in float")
    parser.add_argument("--maxit", type=int, default=3000, help="of the classical loop")
    parser.add_argument("--ranks", type=int)
    parser.add_argument("--machine", type=os.path.abspath)
    parser.add_argument("--programs", type=lambda text: Path(text).resolve(), help="keep the built solvers here")
    with tempfile.TemporaryDirectory() as folder:
        misses = Campaign(parser.parse_args(), Path(folder)).run()
    print(f"{misses} misses")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
