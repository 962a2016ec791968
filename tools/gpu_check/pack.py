"""Builds a folder that checks and times sdlc on a machine that has a GPU's driver and Python, and nothing else."""

import argparse
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from .cases import OWN, ROOT, Case, cases, example
from .conformance import StoredCase
from .library import Dense, Sparse
from .workloads import workloads

BUILD = Path(os.environ.get("SDLC_BUILD", ROOT / "build")).resolve()
SDLC = BUILD / "bin" / "sdlc"
TARGETS = ["cuda", "hip", "cuda-sim", "hip-sim"]
MAX_BYTES = 40 * 2**20
# The kernels that make each timed kernel's inputs.
MAKERS = {"cg": ["poisson"], "heat": ["noise"], "logistic": ["noise"]}
# The other machine's own are at least as new as its drivers need.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|pthread|rt|gcc_s|stdc\+\+)\.so")
LAUNCHER = """#!/bin/sh
PYTHONPATH=$(dirname "$0")${PYTHONPATH:+:$PYTHONPATH} exec "${PYTHON:-python3}" -m gpu_check "$@"
"""


def output_of(*words: object) -> str:
    process = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(f"gpu-check: {' '.join(map(str, words))} failed:\n{process.stderr}")
    return process.stdout


def plain(value: Any) -> Any:
    """In the types that need no NumPy."""
    if scipy.sparse.issparse(value):
        parts = value.indptr.astype(np.int64), value.indices.astype(np.int32), value.data
        return Sparse(list(value.shape), *map(plain, parts))
    if isinstance(value, np.ndarray):
        return Dense(value.dtype.name, list(value.shape), value.tobytes()) if value.ndim else value.item()
    return value


def interpreted(case: Case, work: Path) -> StoredCase:
    work.mkdir()
    command = [SDLC, "run", case.source, "--kernel", case.kernel, "--target", "interp", "--out-dir", work / "out"]
    for name, value in case.inputs.items():
        if scipy.sparse.issparse(value):
            scipy.sparse.save_npz(word := work / f"{name}.npz", value)
        elif isinstance(value, np.ndarray):
            np.save(word := work / f"{name}.npy", value)
        else:
            word = value
        command.append(f"{name}={word}")
    error = ""
    if case.fails:
        message = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False).stderr
        error = message[message.index(case.source.name) :].strip()
    else:
        output_of(*command)
    results = {
        path.stem: plain(np.load(path) if path.suffix == ".npy" else scipy.sparse.load_npz(path))
        for path in (work / "out").glob("*")
    }
    return StoredCase(case.kernel, [*map(plain, case.inputs.values())], results, error, case.tolerance, case.counts)


def link(target: str, built: Path, kernels: list[str], folder: Path) -> None:
    """One library for all kernels, so that the runtime and its device code are there once."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    compiler = re.findall(r"^CMAKE_CXX_COMPILER:\w+=(.*)", cache, re.MULTILINE)[0]
    library = folder / "lib" / f"libkernels-{target}.so"
    symbols = set(re.findall(r"\b(sdlc_\w+)\(", (built / "sdlc" / "runtime.h").read_text()))
    symbols |= {f"sdlc_run_{kernel}" for kernel in kernels}
    (built / "exports").write_text(f"{{ global: {'; '.join(sorted(symbols))}; local: *; }};")
    output_of(
        *(compiler, "-shared", "-fuse-ld=lld", "-s", "-o", library, "-Wl,--as-needed,--gc-sections"),
        *("-Xlinker", f"--version-script={built / 'exports'}", *(f"-Wl,-u,{symbol}" for symbol in symbols)),
        *(built / f"lib{kernel}.a" for kernel in kernels),
        *("-lgomp", "-lsleef", "-lhwy_contrib", "-lhwy"),
    )
    for name, path in re.findall(r"(\S+) => (/.*) \(", output_of("ldd", library)):
        if not SYSTEM_LIBRARIES.match(name):
            shutil.copy(path, folder / "lib" / name)
    if target.endswith("-sim"):
        shutil.copy(BUILD / "lib" / f"libsdlc-{target}.so", folder / "lib")
    for kernel in kernels:
        shutil.copy(built / f"{kernel}.h", folder / "include")


def fill(folder: Path, work: Path, targets: list[str], only: list[str] | None) -> None:
    small = any(target.endswith("-sim") for target in targets)
    suite = {name: case for name, case in cases(small).items() if not only or name in only}
    timed = {name: load for name, load in workloads(small).items() if not only or name in only}
    sources = {case.kernel: case.source for case in suite.values()} | {"alternating": OWN}
    for load in timed.values():
        sources[load.kernel] = example(load.kernel) if load.steps else OWN
        sources |= dict.fromkeys(MAKERS.get(load.kernel, []), OWN)
    for part in ("lib", "include", "cases"):
        (folder / part).mkdir(parents=True)

    def store(name: str) -> None:
        (folder / "cases" / f"{name}.pickle").write_bytes(pickle.dumps(interpreted(suite[name], work / name), 4))

    def build(job: tuple[str, str]) -> None:
        target, kernel = job
        print(f"Building {kernel} for {target}", file=sys.stderr)
        output_of(SDLC, "build", sources[kernel], "--kernel", kernel, "--target", target, "-o", work / target)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(store, suite))
        list(pool.map(build, [(target, kernel) for target in targets for kernel in sources]))
    for target in targets:
        link(target, work / target, list(sources), folder)
    left_out = shutil.ignore_patterns("__pycache__", "pack.py", "cases.py", "*.cpp")
    shutil.copytree(Path(__file__).parent, folder / "gpu_check", ignore=left_out)
    (folder / "run").write_text(LAUNCHER)
    (folder / "run").chmod(0o755)
    version = output_of(SDLC, "--version").strip()
    contents = {"version": version, "targets": targets, "cases": list(suite), "workloads": list(timed)}
    (folder / "contents.json").write_text(json.dumps(contents, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/gpu-check", description=__doc__)
    parser.add_argument("-o", type=Path, default=BUILD / "gpu-check", help="the folder (default: %(default)s)")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS[:2], help="default: cuda hip")
    names = list(dict.fromkeys([*cases(True), *workloads(True)]))
    parser.add_argument("--only", nargs="+", choices=names, metavar="NAME", help=f"some of: {', '.join(names)}")
    options = parser.parse_args()
    folder = options.o.resolve()
    is_ours = (folder / "gpu_check").is_dir() and (folder / "contents.json").is_file()
    if folder.exists() and not is_ours and (not folder.is_dir() or any(folder.iterdir())):
        parser.error(f"{folder} exists and was not made by this tool; choose another folder with -o")
    with tempfile.TemporaryDirectory() as temporary:
        draft = Path(temporary) / "folder"
        fill(draft, Path(temporary), list(dict.fromkeys(options.targets)), options.only)
        size = sum(path.stat().st_size for path in draft.rglob("*") if path.is_file())
        # Reports that were written into the folder stay.
        for part in (folder / path.name for path in draft.iterdir() if path.is_dir()):
            shutil.rmtree(part, ignore_errors=True)
        shutil.copytree(draft, folder, dirs_exist_ok=True)
    print(f"Copy {folder} ({size / 2**20:.1f} MiB) to the machine with the GPU, and start `run` in it.")
    if size > MAX_BYTES:
        sys.exit(f"gpu-check: the folder should stay under {MAX_BYTES >> 20} MiB; name one target with --targets")


if __name__ == "__main__":
    main()
