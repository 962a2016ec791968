"""Where the benchmarks find their sources and keep their files."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE.parents[1]
EXAMPLES = ROOT / "examples"
KERNELS = PACKAGE / "kernels"
SDLC = ROOT / "build" / "bin" / "sdlc"
WORKSPACE = ROOT / "build" / "bench"
