"""The C interface of built kernels, through ctypes."""

from __future__ import annotations

import ctypes as c
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CPU, CUDA, ROCM = 1, 2, 10
# For each element type: DLPack's code and bits, and its letter for `struct`.
ELEMENTS = {
    "bool": (6, 8, "?"),
    "int32": (0, 32, "i"),
    "int64": (0, 64, "q"),
    "float32": (2, 32, "f"),
    "float64": (2, 64, "d"),
}
SCALARS: dict[str, Any] = {
    "bool": c.c_bool,
    "int32": c.c_int32,
    "int64": c.c_int64,
    "float32": c.c_float,
    "float64": c.c_double,
}
COUNTERS = [
    "launches",
    "library_calls",
    "synchronizations",
    "input_copies",
    "input_bytes",
    "result_copies",
    "result_bytes",
    "other_uploads",
    "other_upload_bytes",
    "other_downloads",
    "other_download_bytes",
    "streamed_bytes",
    "host_operations",
]


class DataType(c.Structure):
    _fields_ = (("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16))


class ManagedTensor(c.Structure):
    """A DLManagedTensor, which starts with its DLTensor."""

    _fields_ = (
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("dtype", DataType),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
        ("manager_ctx", c.c_void_p),
        ("deleter", c.CFUNCTYPE(None, c.c_void_p)),
    )

    def __del__(self) -> None:
        if self.deleter:
            self.deleter(c.addressof(self))


class Csr(c.Structure):
    _fields_ = (
        ("struct_size", c.c_uint32),
        ("offset_bits", c.c_int32),
        ("index_bits", c.c_int32),
        ("dtype", DataType),
        *((name, c.c_int64) for name in ("rows", "columns", "entries")),
        *((name, c.c_void_p) for name in ("offsets", "indices", "values")),
    )


class GpuCounters(c.Structure):
    _fields_ = (("struct_size", c.c_uint32), ("device", c.c_int32), *((name, c.c_int64) for name in COUNTERS))


class KernelError(Exception):
    pass


@dataclass
class Dense:
    element: str
    shape: list[int]
    data: bytes


@dataclass
class Sparse:
    shape: list[int]
    offsets: Dense
    indices: Dense
    values: Dense


@dataclass
class Parameter:
    name: str
    is_result: bool
    is_sparse: bool
    is_scalar: bool
    element: str


def parameters_in(header: Path) -> list[Parameter]:
    pattern = r"/\* (input|result): (sparse )?(\w+) (\w+).*\*/\n.*?(\w+?)(?:_out|_)?[,)]"
    return [
        Parameter(name, role == "result", bool(sparse), noun == "scalar", element)
        for role, sparse, element, noun, name in re.findall(pattern, header.read_text())
    ]


def _type_of(element: str) -> DataType:
    return DataType(*ELEMENTS[element][:2], 1)


def _address(data: bytes) -> c.c_void_p:
    return c.cast(c.c_char_p(data), c.c_void_p)


def _read(element: str, shape: Sequence[int], address: int) -> Dense:
    size = ELEMENTS[element][1] // 8
    for extent in shape:
        size *= extent
    return Dense(element, list(shape), c.string_at(address, size) if size else b"")


class Matrix:
    """An sdlc_sparse, and the arrays that it borrows."""

    def __init__(self, library: c.CDLL, arrays: Sparse | None = None) -> None:
        self.library, self.arrays, self.handle = library, arrays, c.c_void_p()

    def __del__(self) -> None:
        self.library.sdlc_sparse_destroy(self.handle)


class Context:
    """An sdlc_context for the kernels of one target in a folder. It reads its settings from the environment."""

    def __init__(self, folder: Path, target: str) -> None:
        self.folder = folder
        self.device_type = CUDA if target.startswith("cuda") else ROCM
        self.library = c.CDLL(str(folder / "lib" / f"libkernels-{target}.so"))
        self.library.sdlc_last_error.restype = c.c_char_p
        self.handle = c.c_void_p()
        self._check(self.library.sdlc_context_create(None, c.byref(self.handle)))
        self._parameters: dict[str, list[Parameter]] = {}

    def __del__(self) -> None:
        if hasattr(self, "handle"):
            self.library.sdlc_context_destroy(self.handle)

    def _check(self, status: int) -> None:
        if status != 0:
            raise KernelError(self.library.sdlc_last_error(self.handle).decode())

    def counters(self) -> dict[str, int]:
        counters = GpuCounters(c.sizeof(GpuCounters))
        self._check(self.library.sdlc_last_gpu_counters(self.handle, c.byref(counters)))
        return {name: getattr(counters, name) for name in ["device", *COUNTERS]}

    def call(self, kernel: str, *inputs: Any, gpu: int | None = None) -> dict[str, Any]:
        """The results by name. With the number of a `gpu`, arrays stay there, and can be passed to later calls."""
        if kernel not in self._parameters:
            self._parameters[kernel] = parameters_in(self.folder / "include" / f"{kernel}.h")
        parameters = self._parameters[kernel]
        held = [self._input(parameter, value) for parameter, value in zip(parameters, inputs)]  # noqa: B905
        wanted = parameters[len(inputs) :]
        results = [self._room_for(parameter, gpu) for parameter in wanted]
        self._check(
            getattr(self.library, f"sdlc_run_{kernel}")(
                self.handle,
                *(
                    v.handle if isinstance(v, Matrix) else c.byref(v) if isinstance(v, ManagedTensor) else v
                    for v in held
                ),
                *(c.byref(v.handle if isinstance(v, Matrix) else v) for v in results),
            )
        )
        return {
            parameter.name: value.value
            if parameter.is_scalar
            else value
            if gpu is not None
            else self._fetch(parameter, value)
            for parameter, value in zip(wanted, results)  # noqa: B905
        }

    def _input(self, parameter: Parameter, value: Any) -> Any:
        if isinstance(value, Dense):
            shape = (c.c_int64 * len(value.shape))(*value.shape)
            return ManagedTensor(_address(value.data), CPU, 0, len(shape), _type_of(value.element), shape)
        if isinstance(value, Sparse):
            arrays = [_address(part.data) for part in (value.offsets, value.indices, value.values)]
            csr = Csr(c.sizeof(Csr), 64, 32, _type_of(parameter.element), *value.shape, *value.values.shape, *arrays)
            matrix = Matrix(self.library, value)
            self._check(self.library.sdlc_sparse_create(self.handle, c.byref(csr), c.byref(matrix.handle)))
            return matrix
        return SCALARS[parameter.element](value) if parameter.is_scalar else value

    def _room_for(self, parameter: Parameter, gpu: int | None) -> Any:
        if parameter.is_scalar:
            return SCALARS[parameter.element]()
        if parameter.is_sparse:
            return Matrix(self.library)
        return ManagedTensor() if gpu is None else ManagedTensor(None, self.device_type, gpu)

    def _fetch(self, parameter: Parameter, result: Any) -> Dense | Sparse:
        if not parameter.is_sparse:
            return _read(parameter.element, result.shape[: result.ndim], result.data)
        csr = Csr(c.sizeof(Csr))
        self._check(self.library.sdlc_sparse_view(self.handle, result.handle, c.byref(csr)))
        return Sparse(
            [csr.rows, csr.columns],
            _read("int64", [csr.rows + 1], csr.offsets),
            _read("int32", [csr.entries], csr.indices),
            _read(parameter.element, [csr.entries], csr.values),
        )
