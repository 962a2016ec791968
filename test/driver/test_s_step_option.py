"""How --s-step reaches a kernel, and how the compiler's remarks reach the user."""

import json
import subprocess

import numpy as np
import scipy.sparse

DECLINED = """
auto squash(Vector<double> x, Index steps) {
  for (auto i : range(steps))
    x = tanh(x) / dot(x, x);
  return x;
}
SDLC_EXPORT(squash, inputs("x", "steps"), outputs("x"));
"""


def test_remarks_come_when_asked_for_also_from_the_cache(sdlc):
    cache = {"SDLC_CACHE": str(sdlc.folder / "cache")}
    inputs = {"x": np.ones(4), "steps": 2}
    for options, count in [([], 0), (["--s-step", "4"], 1), (["--s-step", "8"], 1), (["--verbose"], 1), ([], 0)]:
        process = sdlc.attempt(DECLINED, inputs, options=options, env=cache)
        assert process.returncode == 0, process.stderr
        assert process.stderr.count("kernel.cpp:3: remark: ") == count
    assert "sdlc-compile" not in sdlc.attempt(DECLINED, inputs, options=["--verbose"], env=cache).stderr


def test_build_sets_the_default_of_the_program(sdlc):
    assert sdlc.command("build", sdlc.root / "examples" / "cg.cpp", "--s-step", "4").returncode == 0
    A = scipy.sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(200, 200), format="csr")
    scipy.sparse.save_npz(sdlc.folder / "A.npz", A)
    np.save(sdlc.folder / "b.npy", np.sin(np.arange(200.0) ** 2))

    def blocks(*options):
        words = ["out/cg", "A=A.npz", "b=b.npy", "maxit=8", "--stats", "stats.json", *options]
        subprocess.run(words, cwd=sdlc.folder, capture_output=True, timeout=60, check=True)
        stats = json.loads((sdlc.folder / "stats.json").read_text())
        return stats["blocks"], stats["accepted_steps"]

    assert blocks() == blocks("--s-step", "4") != blocks("--s-step", "off") == (0, 0)
