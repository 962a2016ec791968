"""Each method's s-step form against its classical loop, which the same program runs with `--s-step off`."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from conftest import Sdlc, _input_word

HERE = Path(__file__).resolve().parent
SOLVERS = ["cg", "pcg", "cr", "minres", "bicgstab", "cgnr", "lsqr"]
SAMPLED = ["cd", "permuted", "bcd", "bcd_sparse", "exact_blocks", "accelerated", "dual", "kernel_ridge", "kaczmarz"]
SAMPLED += ["sgd", "sgd_sparse", "sliced", "stored_kernel", "proximal_sgd", "kaczmarz_sparse"]
ON_RANKS = {"cg", "lsqr", "cd", "bcd_sparse", "kaczmarz", "proximal_sgd", "bicgstab", "lanczos", "arnoldi"}


class Programs:
    """Builds each kernel once."""

    def __init__(self, sdlc: Sdlc) -> None:
        self.sdlc = sdlc

    def build(self, kernel: str, element: str, operator: str) -> Path:
        program = self.sdlc.folder / element / operator / kernel
        if not program.exists():
            source = next(path for path in HERE.glob("*.cpp") if f"auto {kernel}(" in path.read_text())
            words = ["build", source, "--kernel", kernel, "-o", program.parent]
            words += [f"-DREAL={element}", f"-DOPERATOR={operator}"]
            process = self.sdlc.command(*words, *(["--mpi"] if kernel in ON_RANKS and element == "double" else []))
            assert process.returncode == 0, process.stderr
        return Path(program)

    def attempt(self, kernel, s, inputs, *options, element="double", operator="Sparse", ranks=None):
        folder = self.sdlc.folder
        words = [f"{name}={_input_word(folder / f'input{k}', value)}" for k, (name, value) in enumerate(inputs.items())]
        words = [self.build(kernel, element, operator), *words, "--s-step", str(s), "--stats", "stats.json", *options]
        words += ["--out-dir", folder / f"{kernel}.out"]
        if ranks:
            return self.sdlc.mpirun(ranks, *words)
        return subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120, check=False)

    def run(self, kernel, s, inputs, *options, **keywords):
        """Returns the results and the statistics in one dictionary."""
        process = self.attempt(kernel, s, inputs, *options, **keywords)
        assert process.returncode == 0, process.stderr
        results = {path.stem: np.load(path) for path in (self.sdlc.folder / f"{kernel}.out").glob("*.npy")}
        return json.loads((self.sdlc.folder / "stats.json").read_text()) | results | {"stdout": process.stdout}


@pytest.fixture(scope="module")
def programs(module_sdlc):
    return Programs(module_sdlc)


def system(shift=0.3, side=17):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    rng = np.random.default_rng(0)
    matrix = scipy.sparse.kronsum(line, line) + scipy.sparse.diags_array(shift * (1 + rng.random(side * side)))
    return {"A": scipy.sparse.csr_array(matrix), "b": rng.standard_normal(side * side), "tol": 1e-10, "maxit": 1000}


def regression(rows=90, steps=203):
    rng = np.random.default_rng(1)
    data = rng.standard_normal((rows, 40)) * (rng.random((rows, 40)) < 0.4)
    return {"A": data, "b": rng.standard_normal(rows), "lambda": 0.5, "steps": steps}


def residual(inputs, found):
    return np.linalg.norm(inputs["b"] - inputs["A"] @ found["x"]) / np.linalg.norm(inputs["b"])


def assert_close(found, wanted, tolerance=1e-10):
    assert np.abs(found - wanted).max() <= tolerance * np.abs(wanted).max()


@pytest.mark.parametrize("solver", SOLVERS)
def test_solvers_converge_as_their_classical_loops_do(programs, solver):
    inputs = system()
    classical = programs.run(solver, "off", inputs)
    assert classical["blocks"] == programs.run(solver, "auto", inputs)["blocks"] == 0
    for s in (2, 8, 16):
        found = programs.run(solver, s, inputs)
        assert abs(found["iterations"] - classical["iterations"]) <= 0.1 * classical["iterations"]
        assert residual(inputs, found) <= 10 * max(inputs["tol"], residual(inputs, classical))
        assert found["blocks"] + found["fallback_steps"] <= found["iterations"] / min(0.8 * s, 5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_count_that_s_does_not_divide(programs, solver):
    inputs = system() | {"maxit": 11}
    found = programs.run(solver, 4, inputs)
    assert found["iterations"] == found["accepted_steps"] == 11
    assert_close(found["x"], programs.run(solver, "off", inputs)["x"])


@pytest.mark.parametrize("solver", ["cg", "pcg", "minres", "bicgstab", "lsqr"])
def test_right_sides_that_leave_no_room_for_a_basis(programs, solver):
    inputs = system()
    assert not programs.run(solver, 8, inputs | {"b": 0 * inputs["b"]})["x"].any()
    vector = np.linalg.eigh(inputs["A"].toarray())[1][:, -1]
    for noise in (0, 1e-9, 1e-5):
        near = inputs | {"b": vector + noise * inputs["b"]}
        assert residual(near, programs.run(solver, 8, near)) <= 1e-9


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_powers_that_leave_the_range_of_double(programs, scale):
    inputs = system()
    inputs["A"] *= scale
    found = programs.run("cg", 8, inputs)
    assert residual(inputs, found) <= 1e-9
    assert 0 < found["fallback_steps"] < 4


def test_nan_reaches_the_result(programs):
    inputs = system() | {"maxit": 40}
    inputs["b"][3] = np.nan
    found = programs.run("cg", 8, inputs)
    assert np.isnan(found["x"]).all()
    assert found["fallback_steps"] == 40
    assert found["blocks"] <= 6


@pytest.mark.parametrize(("solver", "operator"), [("pcg", "Sparse"), ("lsqr", "Vector")])
def test_float(programs, solver, operator):
    inputs = system() | {"tol": 1e-5}
    if operator == "Vector":
        inputs["A"] = inputs["A"].diagonal()
    found, classical = (programs.run(solver, s, inputs, element="float", operator=operator) for s in (8, "off"))
    assert found["accepted_steps"] == found["iterations"] <= classical["iterations"] + 1
    assert_close(found["x"], classical["x"], 1e-4)


def test_eigenvalue_methods(programs):
    inputs = system()
    start = {"A": inputs["A"], "b": inputs["b"], "steps": 29}
    found, classical = (programs.run("lanczos", s, start) for s in (8, "off"))
    assert found["blocks"] <= 5
    for name in ("alphas", "betas", "V", "later"):
        assert_close(found[name], classical[name], 1e-7)
    found, classical = (programs.run("plain_power", s, start) for s in (8, "off"))
    assert found["blocks"] == 4
    assert_close(found["x"], classical["x"])
    assert "elements" in programs.attempt("plain_power", 8, start | {"A": start["A"][1:]}).stderr
    found, classical = (programs.run("power", s, inputs | {"tol": 1e-4}) for s in (8, "off"))
    assert 0 < found["blocks"] <= found["iterations"] / 5
    assert found["iterations"] == classical["iterations"] < 1000
    assert_close(found["x"], classical["x"])


@pytest.mark.parametrize("name", ["ted_B", "bcsstk16"])
def test_the_guard_on_badly_scaled_matrices(programs, data, name):
    matrix = scipy.sparse.csr_array(scipy.io.mmread(data / "sparse" / f"{name}.mtx.gz"))
    inputs = {"A": matrix, "b": np.random.default_rng(0).standard_normal(matrix.shape[0]), "tol": 1e-8, "maxit": 5000}
    found, classical = (programs.run("cg", s, inputs) for s in (16, "off"))
    assert found["iterations"] <= 1.25 * classical["iterations"]
    assert residual(inputs, found) <= 1e-7


def test_the_attainable_residual_is_near_the_classical_one(programs, data):
    for solver, name in (("minres", "bcsstk16"), ("minres", "bodyy4"), ("cg", "bodyy4")):
        matrix = scipy.sparse.csr_array(scipy.io.mmread(data / "sparse" / f"{name}.mtx.gz"))
        inputs = {
            "A": matrix,
            "b": np.random.default_rng(0).standard_normal(matrix.shape[0]),
            "tol": 1e-15,
            "maxit": 700,
        }
        found, classical = (residual(inputs, programs.run(solver, s, inputs)) for s in (8, "off"))
        assert found <= 10 * classical < 1e-4


@pytest.mark.parametrize("method", SAMPLED)
def test_sampled_loops_keep_their_iterates(programs, method):
    inputs = regression()
    found, classical = (programs.run(method, s, inputs) for s in (32, "off"))
    assert_close(found["x"], classical["x"])
    # Those two start a block for each pass over the columns.
    assert 0 < found["blocks"] <= {"permuted": 10, "sliced": 34}.get(method, 7)
    assert found["fallback_steps"] == (33 if method == "sliced" else 0)


def test_an_infinite_sample_spoils_no_earlier_step(programs):
    inputs = regression(steps=21)
    inputs["A"][5, 20] = np.inf
    found, classical = (programs.run("cd", s, inputs)["x"] for s in (32, "off"))
    assert np.isfinite(found[:20]).all()
    np.testing.assert_allclose(found, classical, atol=1e-12)


def test_hoisting_is_chosen_only_where_it_pays(programs):
    inputs = regression(rows=2000, steps=500)
    found, classical = (programs.run("fista", s, inputs) for s in ("auto", "off"))
    assert (found["blocks"], found["accepted_steps"], classical["blocks"]) == (1, 500, 0)
    assert_close(found["x"], classical["x"])
    assert programs.run("fista", "auto", inputs | {"steps": 2})["blocks"] == 0
    assert programs.run("fista", "auto", regression(rows=20))["blocks"] == 0


def test_the_classical_loop_takes_over_from_a_hoisted_gram_matrix(programs):
    inputs = regression(rows=2000, steps=5000) | {"lambda": 1e-12}
    inputs["b"] = inputs["A"] @ np.ones(40)
    found = programs.run("descent", 8, inputs)
    assert found["blocks"] == 1
    assert found["accepted_steps"] > 100 < found["fallback_steps"]
    assert residual(inputs, found) <= 1.01e-12


def test_prints_draws_and_histories_survive_discarded_iterations(programs):
    inputs = system() | {"fail_at": -1}
    found, classical = (programs.run("chatty", s, inputs) for s in (32, "off"))
    assert 1 < found["blocks"] < found["accepted_steps"] < 32 * (found["blocks"] - 1)
    assert all(found[name] == classical[name] for name in ("stdout", "draws", "next"))
    np.testing.assert_allclose(found["history"], classical["history"], rtol=1e-3)


def test_a_check_fails_in_its_own_iteration(programs):
    found, classical = (programs.attempt("chatty", s, system() | {"fail_at": 13}) for s in (8, "off"))
    assert (found.returncode, found.stdout, found.stderr) == (1, classical.stdout, classical.stderr)
    assert "iteration 13 fails" in found.stderr


def test_samples_beyond_an_exit_or_a_failure_do_no_harm(programs):
    data = regression()
    order = np.random.default_rng(2).integers(0, 40, 60)
    order[45] = 10**12
    inputs = {"A": data["A"], "b": data["b"], "order": order}
    found, classical = (programs.run("ordered", s, inputs | {"stop_at": 43}) for s in (16, "off"))
    assert (found["accepted_steps"], found["moves"], found["stdout"]) == (43, classical["moves"], classical["stdout"])
    assert_close(found["r"], classical["r"], 1e-5)
    found, classical = (programs.attempt("ordered", s, inputs | {"stop_at": -1}) for s in (16, "off"))
    assert (found.returncode, found.stdout, found.stderr) == (1, classical.stdout, classical.stderr)


def test_modified_gram_schmidt_takes_a_fixed_number_of_reductions(programs):
    inputs = {"A": system()["A"], "b": system()["b"], "steps": 30}
    found = programs.run("arnoldi", 4, inputs, "--split", "A:0", ranks=2)
    assert found["blocks"] == 29
    assert found["allreduces"] <= 2 * 30 + 4
    assert_close(found["H"], programs.run("arnoldi", "off", inputs)["H"], 1e-8)


@pytest.mark.parametrize(
    ("solver", "operator", "ranks"), [("cg", "Sparse", 2), ("lsqr", "Sparse", 4), ("bicgstab", "Matrix", 2)]
)
def test_one_reduction_for_five_iterations_on_ranks(programs, solver, operator, ranks):
    inputs, split = system(shift=0.02, side=24), "all" if operator == "Sparse" else "A:0"
    found = programs.run(solver, 8, inputs, "--split", split, operator=operator, ranks=ranks)
    assert found["allreduces"] <= found["iterations"] / 5
    assert residual(inputs, found) <= 1e-7


def test_a_stored_basis_on_ranks(programs):
    inputs = {"A": system()["A"], "b": system()["b"], "steps": 29}
    found, classical = (programs.run("lanczos", s, inputs, "--split", "all", ranks=4) for s in (8, "off"))
    assert 0 < found["blocks"] <= 5
    for name in ("V", "later"):
        assert_close(found[name], classical[name], 1e-7)


@pytest.mark.parametrize(
    ("method", "split"),
    [("cd", "A:0"), ("cd", "A:1"), ("bcd_sparse", "all"), ("kaczmarz", "all"), ("proximal_sgd", "all")],
)
def test_one_collective_for_each_block_of_samples(programs, method, split):
    short, long = (
        programs.run(method, 32, regression(steps=steps), "--split", split, ranks=4) for steps in (64, 64 + 5 * 32)
    )
    assert long["collectives"] - short["collectives"] == 5
    assert_close(long["x"], programs.run(method, "off", regression(steps=64 + 5 * 32))["x"])


def test_samples_are_fetched_from_a_sparse_matrix_that_no_rank_could_hold(programs):
    (programs.sdlc.folder / "small.toml").write_text("version = 1\nnode.ranks = 1\nnode.memory_gib = 0.001\n")
    rng = np.random.default_rng(3)
    inputs = regression(steps=80) | {"A": scipy.sparse.random_array((90, 2000), density=0.3, rng=rng, format="csr")}
    options = ["--split", "all", "--machine", "small.toml"]
    found = programs.run("bcd_sparse", 8, inputs, *options, ranks=3)
    assert (found["blocks"], found["accepted_steps"]) == (10, 80)
    assert (
        found["collectives"] - programs.run("bcd_sparse", 8, inputs | {"steps": 40}, *options, ranks=3)["collectives"]
        == 15
    )
    assert_close(found["x"], programs.run("bcd_sparse", "off", inputs)["x"])


def test_auto_follows_the_machine(programs):
    def blocks(latency):
        link = f"{{ latency_us = {latency}, gb_per_s = 10 }}"
        (programs.sdlc.folder / "machine.toml").write_text(
            f"version = 1\nnode.ranks = 1\nlink.between_nodes = {link}\n"
        )
        options = ["--split", "A:0", "--machine", "machine.toml"]
        return programs.run("cd", "auto", regression(), *options, ranks=2)["blocks"]

    assert blocks(0.001) == 0
    assert 0 < blocks(30) < 10


def test_a_declined_loop_gets_a_remark(sdlc):
    source = """
    auto spread(Sparse<double> A, Vector<double> x) {
      for (auto i : range(10)) {
        x = tanh(matmul(A, x));
        x /= linalg::norm(x);
      }
      return x;
    }
    SDLC_EXPORT(spread, inputs("A", "x"), outputs("x"));
    """
    inputs = {"A": system()["A"], "x": system()["b"]}
    process = sdlc.attempt(source, inputs, options=["--s-step", "4"])
    assert process.returncode == 0
    assert "kernel.cpp:3: remark: this loop has no s-step form: a wide value is neither" in process.stderr
    assert "(line 4)" in process.stderr


def test_one_node_compiles_no_form_that_auto_cannot_choose(sdlc):
    (sdlc.folder / "cg.mlir").write_text(sdlc.emit(sdlc.root / "examples/cg.cpp", "trace"))

    def forms(*options):
        command = [sdlc.build / "bin/sdlc-compile", sdlc.folder / "cg.mlir", "--after", "s-step", *options]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.count("choose_powers")

    assert (forms(), forms("--only-hoist")) == (1, 0)
    process = sdlc.attempt(sdlc.root / "examples/cg.cpp", system(), options=["--verbose"], env={"SDLC_CACHE": "cache"})
    assert "--only-hoist" in process.stderr
