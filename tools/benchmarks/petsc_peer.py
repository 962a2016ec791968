"""PETSc's Krylov methods, on one rank for each core and, for small matrices, on one rank alone."""

import json
import shlex
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import store
from .case import Array, Case, Timing
from .commands import build_native, run
from .machine import CORES, cpu_field

MATRIX_CLASS_ID = 1211216
VECTOR_CLASS_ID = 1211214
VECTOR_HEADER_BYTES = 8
MOST_ENTRIES_FOR_ONE_RANK = 2_000_000
"""Beyond this an iteration takes milliseconds, and messages between ranks no longer matter."""


@dataclass(frozen=True)
class PetscPeer:
    method: str = "cg"

    def measure(self, case: Case, folder: Path) -> list[Timing]:
        program = build_native("petsc_ksp", *shlex.split(run("pkg-config", "--cflags", "--libs", "PETSc", "mpi-c")))
        inputs, expected = store.load_inputs(folder), store.load_expected(folder)
        system = folder / "system.petsc"
        if not system.exists():
            write_system(system, inputs["A"], inputs["b"])
        timings = []
        for ranks in sorted({1, CORES} if inputs["A"].nnz < MOST_ENTRIES_FOR_ONE_RANK else {CORES}):
            with tempfile.TemporaryDirectory() as scratch:
                solution = Path(scratch) / "x"
                launch = ("mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "-n", ranks, program)
                words = (self.method, system, solution, inputs["maxit"], inputs["tol"], case.repeats)
                printed = run(*launch, *words, environment=environment())
                x = np.fromfile(solution, dtype=">f8", offset=VECTOR_HEADER_BYTES).astype(np.float64)
            case.check("PETSc", inputs, [x, np.asarray(inputs["maxit"])][: len(expected)], expected)
            result = json.loads(printed)
            timings.append(Timing("PETSc", f"{result['format']}, -n {ranks}", statistics.median(result["seconds"])))
        return timings


def write_system(path: Path, matrix: Array, b: Array) -> None:
    """PETSc's binary format is big-endian, with 32-bit indices and a length for each row."""
    integers = ([MATRIX_CLASS_ID, *matrix.shape, matrix.nnz], np.diff(matrix.indptr), matrix.indices)
    draft = path.with_suffix(".part")
    with draft.open("wb") as file:
        for part in integers:
            np.asarray(part, dtype=">i4").tofile(file)
        matrix.data.astype(">f8").tofile(file)
        np.array([VECTOR_CLASS_ID, b.size], dtype=">i4").tofile(file)
        b.astype(">f8").tofile(file)
    draft.rename(path)


def environment() -> dict[str, str]:
    """One thread for each rank, and shared memory between ranks."""
    environment = {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_btl_vader_eager_limit": "32768",
        "OMPI_MCA_oob_tcp_if_include": "lo",
    }
    # Debian's OpenBLAS takes slow, generic kernels on processors that are newer than it is.
    flags = cpu_field("flags").split()
    if "avx2" in flags:
        environment["OPENBLAS_CORETYPE"] = "SkylakeX" if "avx512vl" in flags else "Haswell"
    return environment
