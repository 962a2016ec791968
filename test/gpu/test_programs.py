"""Generated code on both simulators: its results against the interpreter's, and what it asks of the host."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from ranks.test_examples import CASES, EXAMPLES, assert_same, labelled, plate, system

KERNELS = Path(__file__).with_name("kernels.cpp")
SIMULATORS = ["cuda-sim", "hip-sim"]
FINEST = {"SDLC_GRAIN": "1"}
RNG = np.random.default_rng(0)


def run(sdlc, source, inputs, target, options=(), **keywords):
    """The process, with `gpu` for the counts of --stats."""
    stats = sdlc.folder / "stats.json"
    process = sdlc.attempt(source, inputs, target=target, options=[*options, "--stats", stats], **keywords)
    assert process.returncode == 0, process.stderr
    process.stats = json.loads(stats.read_text())
    process.gpu = process.stats.get("gpu")
    return process


def assert_agrees(sdlc, source, inputs, target, kernel=None, runs=({}, {"env": FINEST})):
    expected = sdlc.run(source, inputs, target="interp", kernel=kernel)
    for keywords in runs:
        process = run(sdlc, source, inputs, target, kernel=kernel, **keywords)
        assert_same(process.outputs, expected, f"on {target} with {keywords}")
        assert process.gpu["host_operations"] == 0
    return process


@pytest.mark.parametrize("target", SIMULATORS)
@pytest.mark.parametrize("case", CASES)
def test_examples(sdlc, case, target):
    file, _, kernel = case.partition(":")
    # The lessons that take hundreds of steps run on one block only.
    runs = [{}] if case in ("04_lanczos", "06_mlp") else [{}, {"env": FINEST, "options": ["--s-step", "4"]}]
    assert_agrees(sdlc, EXAMPLES / f"{file}.cpp", CASES[case][0](), target, kernel, runs)


@pytest.mark.parametrize("target", SIMULATORS)
def test_stencils_take_several_steps_in_each_pass(sdlc, target):
    inputs = {"u": RNG.random((61, 45)), "line": RNG.random(9000, np.float32), "steps": 7}
    runs = [{"options": ["--s-step", steps], "env": FINEST} for steps in ("off", "auto", "3")]
    stats = assert_agrees(sdlc, KERNELS, inputs, target, "waves", runs).stats
    assert (stats["blocks"], stats["accepted_steps"]) == (2 * 3, 2 * 7)


@pytest.mark.parametrize("target", SIMULATORS)
def test_nested_loops_and_branches_are_one_kernel(sdlc, target):
    few = assert_agrees(sdlc, KERNELS, {"a": RNG.standard_normal(700), "steps": 1}, target, "turns")
    many = assert_agrees(sdlc, KERNELS, {"a": RNG.standard_normal(700), "steps": 30}, target, "turns")
    assert many.outputs["halvings"] > 8
    assert many.gpu["launches"] == few.gpu["launches"]


@pytest.mark.parametrize(("rows", "stays"), [(40, True), (300, False)])
def test_only_large_scatters_and_products_leave_the_kernel(sdlc, rows, stays):
    inputs = {"X": RNG.standard_normal((rows, 9)), "W": RNG.standard_normal((9, 5)), "J": RNG.integers(-7, 7, rows)}
    one, three = (assert_agrees(sdlc, KERNELS, {**inputs, "steps": n}, "cuda-sim", "libraries") for n in (1, 3))
    assert (three.gpu["launches"] == one.gpu["launches"]) == stays


def mixed_rows():
    """Slices of every form: constant and varying diagonals, near and far columns, ragged rows, and long ones."""
    columns = 40_000
    band = scipy.sparse.diags_array([1.0, -2.0, 1.0], offsets=[-1, 0, 3], shape=(128, columns))
    near = scipy.sparse.hstack([scipy.sparse.random(128, 60, 0.3, random_state=1), np.zeros((128, columns - 60))])
    far = scipy.sparse.random(128, columns, 20 / columns, random_state=RNG)
    ragged = scipy.sparse.lil_array((71, columns))
    ragged[3, :100], ragged[40, ::13], ragged[70, :129] = 1.5, 0.25, -1.0
    varying = scipy.sparse.csr_array(band)
    varying.data = RNG.standard_normal(varying.nnz)
    return scipy.sparse.csr_array(scipy.sparse.vstack([band, varying, near, far, ragged]))


@pytest.mark.parametrize("target", SIMULATORS)
def test_sparse_products(sdlc, target):
    A = mixed_rows()
    inputs = {"A": A, "x": RNG.standard_normal(A.shape[1]), "X": RNG.standard_normal((A.shape[1], 2)), "steps": 1}
    assert_agrees(sdlc, KERNELS, inputs, target, "products")


@pytest.mark.parametrize("target", SIMULATORS)
def test_a_check_on_the_device_has_the_message_that_it_has_on_a_cpu(sdlc, target):
    inputs = {"next": np.array([2, 9, 1]), "weights": np.ones(3), "steps": 2}
    assert_agrees(sdlc, KERNELS, inputs, target, "chase")
    message = sdlc.fail(KERNELS, {**inputs, "steps": 5}, target=target, kernel="chase", env=FINEST)
    assert "index 9 is out of range" in message
    assert message.split(":", 1)[1] in sdlc.fail(KERNELS, {**inputs, "steps": 5}, target="interp", kernel="chase")


@pytest.mark.parametrize(
    ("name", "inputs", "count"),
    [("cg", system(9, 9, tol=0.0), "maxit"), ("heat", plate(9, 9), "steps"), ("logistic", labelled(50, 3), "steps")],
)
def test_the_host_does_nothing_for_an_iteration(sdlc, name, inputs, count):
    few, many = (run(sdlc, EXAMPLES / f"{name}.cpp", {**inputs, count: n}, "cuda-sim").gpu for n in (10, 20))
    assert few["launches"] > 0
    assert many == few


def test_a_loop_with_a_routine_copies_back_only_its_exit_flag(sdlc):
    source = """
    auto f(Vector<double> x, Index steps) {
      Scalar<double> total = 0.0;
      for (auto i : range(steps)) {
        x = cumulative_sum(x) / sum(x);
        total += x(argmax(x));
        break_if(total > 1e9);
      }
      return x * total;
    }
    SDLC_EXPORT(f, inputs("x", "steps"), outputs("x"));"""
    few, many = (
        assert_agrees(sdlc, source, {"x": np.arange(1.0, 9), "steps": n}, "cuda-sim", runs=[{}]) for n in (2, 7)
    )
    more = {key: many.gpu[key] - few.gpu[key] for key in ("other_downloads", "other_download_bytes", "other_uploads")}
    assert more == {"other_downloads": 5, "other_download_bytes": 5, "other_uploads": 0}


@pytest.mark.parametrize(("n", "k"), [(40_000, 0), (3, 2)])
def test_arrays_that_are_never_made_need_no_memory(sdlc, n, k):
    assert_agrees(sdlc, KERNELS, {"n": n, "k": k}, "cuda-sim", "guarded", runs=[{}])
