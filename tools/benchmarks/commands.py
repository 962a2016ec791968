"""Runs other programs, and builds those that are written in C."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .case import BenchmarkError
from .paths import PACKAGE, WORKSPACE


def run(*command: object, environment: Mapping[str, str] | None = None) -> str:
    """Returns the command's standard output."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **(environment or {})}, check=False)
    if done.returncode != 0:
        raise BenchmarkError(f"exit status {done.returncode} from {shlex.join(words)}\n{done.stderr.strip()}")
    return done.stdout


def build_native(name: str, *flags: str) -> Path:
    source, program = PACKAGE / "native" / f"{name}.c", WORKSPACE / name
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        WORKSPACE.mkdir(parents=True, exist_ok=True)
        run("gcc", "-O3", source, "-o", program, *flags)
    return program
