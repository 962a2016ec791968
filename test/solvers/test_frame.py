"""Solvers by name, variants of a kernel, and what a kernel reports while it runs."""

import os
import pty
import re
import subprocess
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

NO_COMPILER = {"CXX": "/no/such/compiler"}

VARIANTS = """
#include <sdlc/sdlc.h>
#include <sdlc/progress.h>
#include <sdlc/variants.h>
using namespace sdlc;
auto walk(Word pace, Index steps, Optional<Vector<int64_t>> picks, Index limit) {
  Scalar<double> x = 1;
  for (auto i : range(steps)) {
    progress(i, "distance & more", x);
    x *= pace == "slow" ? 0.99 : 0.5;
  }
  expect(steps <= limit, "{} steps are too many", steps);
  Optional<Matrix<int64_t>> column;
  if (picks)
    column = expand_dims(2 * *picks, 1);
  return std::tuple{column, x};
}
SDLC_EXPORT(walk, inputs(arg("pace", "how \\"fast\\"") = {"slow", "quick"}, arg("steps") = 2, "picks",
                         arg("limit") = 1000000),
            outputs(arg("column").squeezed(), arg("x", "the distance left")));
"""

STORED = """
#include <sdlc/sdlc.h>
#include <sdlc/variants.h>
using namespace sdlc;
using Data = Stored<"A", Matrix<double>, "b">;
auto kind(Data A, Vector<double> b) { return std::tuple{A, b}; }
SDLC_EXPORT(kind, inputs("A", "b"), outputs("A", "b"));
"""


def solver_names(sdlc):
    return sorted(path.stem for path in (sdlc.root / "frontend" / "solvers").glob("*.cpp"))


def test_list_and_help_compile_nothing_and_explain_every_input(sdlc):
    listing = sdlc.command("list", env=NO_COMPILER).stdout
    assert re.findall(r"^  (\w+)", listing, re.MULTILINE) == solver_names(sdlc)
    assert "A, b, [damp, tol, maxit] -> x, iterations, residual, optimality, status" in listing
    manual = (sdlc.root / "docs" / "solvers.md").read_text()
    for name in solver_names(sdlc):
        text = sdlc.command("run", name, "--help", env=NO_COMPILER).stdout
        source = (sdlc.root / "frontend" / "solvers" / f"{name}.cpp").read_text()
        rows = re.findall(r"^  (\w+) +(.*)", text[text.index("Inputs:") : text.index("Source:")], re.MULTILINE)
        assert [row[0] for row in rows] == re.findall(r'arg\(\s*"(\w+)"', source)
        assert all(meaning and not meaning.startswith("(") for _, meaning in rows), name
        assert f"`{name}`" in manual
    text = " ".join(sdlc.command("run", "cg", "--help").stdout.split())
    for part in (
        "(required)",
        "(default 1e-8, or 1e-5 in float32)",
        "(none, jacobi, chebyshev; default none)",
        "guess (optional)",
    ):
        assert part in text


def test_one_header_offers_every_solver(sdlc):
    folder = sdlc.root / "frontend"
    gathered = (folder / "include" / "sdlc" / "solvers.h").read_text()
    for name in solver_names(sdlc):
        for header in re.findall(r"sdlc/solvers/\w+\.h", (folder / "solvers" / f"{name}.cpp").read_text()):
            assert header in gathered


def test_mistakes_in_names(sdlc):
    for command in ("run", "build", "emit"):
        process = sdlc.command(command, "gmers")
        assert (process.returncode, "did you mean gmres?" in process.stderr) == (1, True)
    assert "sdlc list" in sdlc.command("run", "simplex").stderr
    assert "sdlc run cg" in sdlc.command("cg").stderr
    assert "did you mean quick?" in sdlc.fail(VARIANTS, {"pace": "quik"})
    assert "did you mean pace?" in sdlc.fail(VARIANTS, {"paec": "quick"})
    assert "twice" in sdlc.fail(VARIANTS, {"pace": "quick"}, options=["pace=slow"])
    assert "follows its file" in sdlc.fail(VARIANTS, options=["--type", "picks=dense"])
    assert sdlc.command("emit", "cg", "tol=1").returncode == 2


@pytest.mark.parametrize("where", [{"target": "interp"}, {}, {"ranks": 3}])
def test_words_optional_arrays_and_failed_expectations(sdlc, where):
    inputs = {"pace": "quick", "picks": "7,12", "steps": 3}
    results = sdlc.run(VARIANTS, inputs, **where)
    assert results["x"] == 0.125
    assert results["column"].tolist() == [14, 24]
    process = sdlc.attempt(VARIANTS, inputs | {"limit": 2}, **where)
    assert (process.returncode, process.stderr.count("3 steps are too many")) == (1, 1)
    assert process.outputs.keys() == results.keys()


def test_variants_share_one_run_of_the_cpp_compiler(sdlc):
    cache = {"SDLC_CACHE": str(sdlc.folder / "cache")}
    assert sdlc.run(VARIANTS, target="interp", env=cache) == {"x": 0.99 * 0.99}
    for tools in (1, 0):
        process = sdlc.attempt(VARIANTS, {"pace": "quick"}, target="interp", options=["--verbose"], env=cache)
        assert process.outputs == {"x": 0.25}
        assert len(process.stderr.splitlines()) == tools
    assert 'how "fast"' in sdlc.command("run", "kernel.cpp", "--help", env=cache).stdout


def test_types_follow_files(sdlc):
    dense, b = np.array([[1, 0], [2, 3]], dtype=np.float32), np.ones(2, dtype=np.float32)
    sparse = scipy.sparse.csr_array(dense)
    scipy.io.mmwrite(sdlc.folder / "sparse.mtx", sparse)
    scipy.io.mmwrite(sdlc.folder / "dense.mtx", dense)
    (sdlc.folder / "rows.libsvm").write_text("1 1:1\n1 1:2 2:3\n")
    with h5py.File(sdlc.folder / "all.h5", "w") as file:
        file["single"], file["whole"] = dense, dense.astype(np.int32)
    for inputs, options, is_sparse, dtype in [
        ({"A": dense, "b": b}, [], False, np.float32),
        ({"A": dense, "b": b.astype(np.float64)}, [], False, np.float64),
        ({"A": sparse, "b": b}, [], True, np.float32),
        ({"A": "sparse.mtx", "b": b}, [], True, np.float64),
        ({"A": "dense.mtx", "b": b}, [], False, np.float64),
        ({"A,b": "rows.libsvm"}, [], True, np.float64),
        ({"A": "all.h5:/single", "b": b}, [], False, np.float32),
        ({"A": "all.h5:/whole", "b": b}, [], False, np.float64),
        ({"A": "dense.mtx", "b": b}, ["--type", "A=sparse,float32"], True, np.float32),
    ]:
        matrix = sdlc.run(STORED, inputs, options=options, target="interp")["A"]
        assert (scipy.sparse.issparse(matrix), matrix.dtype) == (is_sparse, dtype), inputs
        np.testing.assert_array_equal(matrix.toarray() if is_sparse else matrix, dense)


def test_a_built_solver(sdlc):
    assert sdlc.command("build", "cg", "-o", ".").returncode == 0
    np.save(sdlc.folder / "A.npy", np.diag([1.0, 2.0, 3.0]))

    def run(*words):
        command = ["./cg", "A=A.npy", "b=1,1,1", *words]
        return subprocess.run(command, cwd=sdlc.folder, capture_output=True, text=True, check=False)

    assert run("preconditioner=none", "--plot", "cg.svg").returncode == 0
    assert "residual" in (sdlc.folder / "cg.svg").read_text()
    short = run("maxit=1", "--out", "status=status.npy")
    assert (short.returncode, "maxit" in short.stderr, np.load(sdlc.folder / "status.npy")) == (1, True, 1)
    assert "add preconditioner=jacobi to `sdlc build`" in run("preconditioner=jacobi").stderr
    assert "add x0=given to `sdlc build`" in run("x0=1,1,1").stderr
    assert "the right-hand side" in run("--help").stdout
    assert "Conjugate" in sdlc.command("run", "cg", "--help").stdout, "the program ./cg is no source file"


def test_plot(sdlc):
    sdlc.run(VARIANTS, {"steps": 20000}, options=["--plot", "walk.svg"])
    picture = ElementTree.parse(sdlc.folder / "walk.svg")
    assert {"distance & more", "1e0", "20000"} <= {text.text for text in picture.findall(".//{*}text")}
    points = np.array(
        re.findall(r"L([\d.]+) ([\d.]+)", picture.find(".//{*}path[@class='curve']").get("d")), dtype=float
    )
    assert 2000 < len(points) < 5000
    assert np.corrcoef(points.T)[0, 1] > 0.99999, "a geometric sequence is a straight line"
    assert ".svg" in sdlc.fail(VARIANTS, options=["--plot", "walk.png"])
    assert "cannot write" in sdlc.fail(VARIANTS, options=["--plot", "absent/walk.svg"])
    assert "no progress" in sdlc.fail(STORED, {"A": np.eye(2), "b": np.ones(2)}, options=["--plot", "kind.svg"])
    assert "distance" not in sdlc.emit(VARIANTS, "trace"), "it costs nothing where nobody looks"


@pytest.mark.parametrize("ranks", [1, 2])
def test_progress_on_a_terminal(sdlc, ranks):
    ours, theirs = pty.openpty()
    command = ["timeout", "120", sdlc.tool, "run", sdlc.source_file(VARIANTS), "steps=1e15", "--ranks", str(ranks)]
    with subprocess.Popen(command, cwd=sdlc.folder, stderr=theirs) as process:
        os.close(theirs)
        shown = ""
        try:
            while not re.search(r"running walk.*: \d+ s, iteration \d+, distance & more", shown):
                shown += os.read(ours, 4096).decode()
        finally:
            process.terminate()
    os.close(ours)
