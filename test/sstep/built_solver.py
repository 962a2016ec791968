"""Calls a solver of krylov.cpp in this process, through the C interface that `sdlc build` writes."""

import ctypes
import os
import subprocess
from ctypes import byref, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
SDLC = Path(os.environ.get("SDLC_BUILD", HERE.parents[1] / "build")) / "bin" / "sdlc"
CPU, FLOAT = 1, 2


def structure(**fields: type) -> type[ctypes.Structure]:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


DataType = structure(code=c_uint8, bits=c_uint8, lanes=c_uint16)
ManagedTensor = structure(
    data=c_void_p, device=c_int32 * 2, ndim=c_int32, dtype=DataType, shape=ctypes.POINTER(c_int64), rest=c_void_p * 4
)
Options = structure(struct_size=c_uint32, threads=c_int32)
Counters = structure(struct_size=c_uint32, blocks=c_int64, accepted=c_int64, fallbacks=c_int64, on_ranks=c_int64 * 6)
Csr = structure(struct_size=c_uint32, bits=c_int32 * 2, dtype=DataType, sizes=c_int64 * 3, arrays=c_void_p * 3)


def tensor(vector: NDArray[np.floating]) -> ctypes.Structure:
    dtype = DataType(FLOAT, 8 * vector.itemsize, 1)
    return ManagedTensor(vector.ctypes.data, (CPU, 0), 1, dtype, ctypes.pointer(c_int64(len(vector))))


def build(source: str, kernel: str, folder: Path, *options: str) -> Path:
    """The built program, which lies beside its library."""
    if not (folder / kernel).exists():
        subprocess.run([SDLC, "build", HERE / source, "--kernel", kernel, "-o", folder, *options], check=True)
    return folder / kernel


@dataclass
class Solution:
    x: NDArray[np.floating]
    iterations: int
    waits: int
    """Blocks, and iterations that the guard left to the classical loop."""


class BuiltSolver:
    def __init__(self, program: Path) -> None:
        self.library = ctypes.CDLL(str(program.with_name(f"lib{program.name}.so")))
        self.library.sdlc_last_error.restype = ctypes.c_char_p
        self.name = program.name
        self.context = c_void_p()
        self.library.sdlc_context_create(byref(Options(ctypes.sizeof(Options), 1)), byref(self.context))

    def call(self, function: str, *arguments: object) -> None:
        if self.library[f"sdlc_{function}"](self.context, *arguments) != 0:
            raise RuntimeError(self.library.sdlc_last_error(self.context).decode())

    def set(self, option: str, value: str) -> None:
        self.call("set_option", option.encode(), value.encode())

    def solve(self, matrix: scipy.sparse.csr_array, b: NDArray[np.floating], tol: float, maxit: int) -> Solution:
        arrays = (matrix.indptr, matrix.indices, matrix.data)
        bits = [8 * each.itemsize for each in arrays]
        sizes, addresses = (*matrix.shape, matrix.nnz), tuple(each.ctypes.data for each in arrays)
        csr, handle = Csr(ctypes.sizeof(Csr), tuple(bits[:2]), (FLOAT, bits[2], 1), sizes, addresses), c_void_p()
        self.call("sparse_create", byref(csr), byref(handle))
        x, iterations, counters = np.empty(matrix.shape[1], b.dtype), c_int64(), Counters(ctypes.sizeof(Counters))
        inputs = (handle, byref(tensor(b)), np.ctypeslib.as_ctypes_type(b.dtype)(tol), c_int64(maxit))
        self.call(f"run_{self.name}", *inputs, byref(tensor(x)), byref(iterations))
        self.call("last_counters", byref(counters))
        self.library.sdlc_sparse_destroy(handle)
        return Solution(x, iterations.value, counters.blocks + counters.fallbacks)
