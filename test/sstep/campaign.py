"""Compares s-step solvers with their classical loops on every matrix in a folder.

    test/sstep/campaign.py DATA/sparse [--solvers cg,lsqr] [--types float] [--matrices nos3,fv1]
    mpirun -n 2 test/sstep/campaign.py DATA/sparse --mpi --programs BUILT --machine FILE --steps auto

Wherever the classical loop reaches the tolerance, so must each s, in at most 1.25 times the iterations (BiCGStab: 2),
with a true residual at most 10 times the larger of the tolerance and the classical one. The exit status is 1 if not.
`auto` uses blocks only on ranks, and only if the machine's network is slow enough.
"""

import argparse
import fcntl
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from built_solver import BuiltSolver, build
from numpy.typing import NDArray

DEFINITE, SYMMETRIC, SQUARE, ANY = {"cg", "pcg", "cr"}, {"minres"}, {"bicgstab"}, {"cgnr", "lsqr"}
TOLERANCES = {"double": 1e-8, "float": 1e-4}
TYPES = {"double": np.float64, "float": np.float32}


@dataclass
class Case:
    title: str
    solver: str
    element: str
    matrix: scipy.sparse.csr_array
    b: NDArray[np.floating]

    def residual(self, x: NDArray[np.floating]) -> float:
        """In double, relative to that of x = 0; of the normal equations, for the solvers that work on those."""
        b = self.b.astype(float)
        residual = b - self.matrix @ x.astype(float)
        if self.solver in ANY:
            residual, b = self.matrix.T @ residual, self.matrix.T @ b
        return float(np.linalg.norm(residual) / (np.linalg.norm(b) or 1))


def solvers_for(matrix: scipy.sparse.csr_array) -> set[str]:
    if matrix.shape[0] != matrix.shape[1]:
        return ANY
    if (matrix != matrix.T).nnz > 0:
        return ANY | SQUARE
    return ANY | SQUARE | SYMMETRIC | (DEFINITE if matrix.diagonal().min() > 0 else set())


def right_side(matrix: scipy.sparse.csr_array, kind: str) -> NDArray[np.float64]:
    noise = np.random.default_rng(0).standard_normal(matrix.shape[0])
    if kind == "image":
        return np.asarray(matrix @ np.ones(matrix.shape[1]))
    if kind == "eigenvector":
        # Where the largest singular values cluster, this stops early, at a mixture of their vectors.
        scaled = matrix / abs(matrix).max()
        with warnings.catch_warnings(action="ignore"):
            found = scipy.sparse.linalg.lobpcg(
                lambda v: scaled @ (scaled.T @ v), noise[:, None].copy(), tol=1e-10, maxiter=400
            )
        vector = found[1][:, 0]
        return np.asarray(vector + 1e-6 * noise / np.linalg.norm(noise))
    return noise * (kind == "random")


def cases(options: argparse.Namespace) -> Iterator[Case]:
    for path in sorted(options.data.glob("*.mtx*")):
        name = path.name.split(".")[0]
        if (options.matrices and name not in options.matrices) or scipy.io.mminfo(path)[1] == 1:
            continue
        given = scipy.sparse.csr_array(scipy.io.mmread(path), dtype=float)
        solvers = sorted(solvers_for(given) & set(options.solvers))
        for kind in options.sides:
            side = right_side(given, kind)
            for element in options.types:
                matrix, b = given.astype(TYPES[element]), side.astype(TYPES[element])
                yield from (Case(f"{name}/{kind}", solver, element, matrix, b) for solver in solvers)


def load_solvers(options: argparse.Namespace, folder: Path) -> dict[tuple[str, str], BuiltSolver]:
    folder.mkdir(parents=True, exist_ok=True)
    solvers = {}
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # One rank builds for all.
        for element in options.types:
            for name in options.solvers:
                program = build("krylov.cpp", name, folder / element, f"-DREAL={element}", *["--mpi"] * options.mpi)
                solvers[name, element] = BuiltSolver(program)
    for solver in solvers.values():
        if options.mpi:
            solver.set("split", "A:0")
        if options.machine:
            solver.set("machine", options.machine)
    return solvers


def compare(case: Case, solver: BuiltSolver, options: argparse.Namespace) -> bool | None:
    """Prints one line, and says whether each s meets the aim; None if the classical loop does not converge."""
    tol = options.tol or TOLERANCES[case.element]
    solver.set("s-step", "off")
    classical = solver.solve(case.matrix, case.b, tol, options.maxit)
    allowed = max(case.residual(classical.x), tol)
    if classical.iterations >= options.maxit or not np.isfinite(allowed):
        return None
    cells, passed = [], True
    for s in options.steps:
        solver.set("s-step", s)
        found = solver.solve(case.matrix, case.b, tol, 3 * classical.iterations + 3)
        slower, worse = found.iterations / max(classical.iterations, 1), case.residual(found.x) / allowed
        meets = slower <= (2 if case.solver in SQUARE else 1.25) and worse <= 10
        passed &= meets
        cells.append(f"{s}: {slower:4.2f} {worse:4.1f} {found.iterations / max(found.waits, 1):4.1f}")
        cells[-1] += "" if meets else " MISS"
    print(f"{case.title:24} {case.solver:8} {case.element:6} {classical.iterations:5}", *cells, sep=" | ", flush=True)
    return passed


def main() -> int:
    def words(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--matrices", type=words, help="default: all")
    parser.add_argument("--solvers", type=words, default=sorted(DEFINITE | SYMMETRIC | SQUARE | ANY))
    parser.add_argument("--types", type=words, default="double,float")
    parser.add_argument("--sides", type=words, default="random,image,eigenvector,zero", help="kinds of b")
    parser.add_argument("--steps", type=words, default="2,4,8,16")
    parser.add_argument("--tol", type=float, help="default: 1e-8 in double, 1e-4 in float")
    parser.add_argument("--maxit", type=int, default=3000, help="of the classical loop")
    parser.add_argument("--mpi", action="store_true", help="split the matrix over the ranks that run this script")
    parser.add_argument("--machine", type=os.path.abspath)
    parser.add_argument("--programs", type=lambda text: Path(text).resolve(), help="keep the built solvers here")
    options = parser.parse_args()
    if os.environ.get("OMPI_COMM_WORLD_RANK", "0") != "0":
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    with tempfile.TemporaryDirectory() as folder:
        solvers = load_solvers(options, options.programs or Path(folder))
    print("For each s: iterations and true residual, over the classical ones; iterations per block or fallback.")
    verdicts = [compare(case, solvers[case.solver, case.element], options) for case in cases(options)]
    print(f"{verdicts.count(True)} cases meet the aim and {verdicts.count(False)} miss it.")
    print(f"The classical loop does not converge in {verdicts.count(None)} more.")
    return 1 if False in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
