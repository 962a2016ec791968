"""Every example on ranks: small against the interpreter, and large without a fallback."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RNG = np.random.default_rng(0)


def laplacian(*shape):
    return -scipy.sparse.linalg.LaplacianNd(shape, boundary_conditions="dirichlet").tosparse().astype(float).tocsr()


def system(*shape, dense=False, **rest):
    A = laplacian(*shape)
    return {"A": A.toarray() if dense else A, "b": RNG.standard_normal(A.shape[0]), "maxit": 8, **rest}


def box(*shape):
    return {"b": RNG.standard_normal(shape), "maxit": 8}


def plate(*shape):
    return {"u": RNG.random(shape), "steps": 5}


def regression(rows, columns):
    A, b = RNG.standard_normal((rows, columns)), RNG.standard_normal(rows)
    return {"A": A, "b": b, "lambda": 0.1, "block": 2, "steps": 9, "seed": 3}


def labelled(rows, columns):
    return {"X": RNG.standard_normal((rows, columns)), "y": RNG.integers(0, 2, rows) * 1.0, "rate": 0.01, "steps": 5}


# For each kernel, makers of inputs: with sizes that no rank count divides, with fewer rows than ranks, and large.
# Lessons check their own answers, which bounds how small or large they can be.
CASES = {
    "01_first_steps": (lambda: {"n": 11}, lambda: {"n": 2}, lambda: {"n": 1500}),
    "02_loops_and_branches": (lambda: {"start": 7}, lambda: {"start": 4}, None),
    "03_gmres": (lambda: {"n": 23, "restart": 12}, lambda: {"n": 3, "restart": 3}, lambda: {"n": 200_000, "tol": 0.1}),
    "04_lanczos": (dict, dict, None),
    "05_kmeans": (lambda: {"n": 101, "k": 3}, lambda: {"n": 101, "k": 1}, lambda: {"n": 400_000, "k": 3}),
    "06_mlp": (lambda: {"n": 101, "steps": 400}, lambda: {"n": 5, "steps": 200}, None),
    "cg": (lambda: system(5, 13), lambda: system(3), lambda: system(700, 700)),
    "generic_cg:cg_sparse": (lambda: system(5, 13), lambda: system(3), lambda: system(700, 700)),
    "generic_cg:cg_dense": (
        lambda: system(5, 5, dense=True),
        lambda: system(3, dense=True),
        lambda: system(40, 40, dense=True),
    ),
    "generic_cg:cg_stencil": (lambda: box(5, 11, 13), lambda: box(1, 3, 2), lambda: box(100, 101, 102)),
    "heat": (lambda: plate(13, 29), lambda: plate(3, 5), lambda: plate(1500, 1501)),
    "lasso": (lambda: regression(29, 11), lambda: regression(3, 5), lambda: regression(100_000, 20)),
    "logistic": (lambda: labelled(101, 5), lambda: labelled(3, 2), lambda: labelled(100_000, 20)),
}


def run(sdlc, case, inputs, **keywords):
    file, _, kernel = case.partition(":")
    process = sdlc.attempt(EXAMPLES / f"{file}.cpp", inputs, kernel=kernel, **keywords)
    assert process.returncode == 0, process.stderr
    return process


def assert_same(results, expected, label):
    assert results.keys() == expected.keys()
    for name, value in expected.items():
        want, got = (x.toarray() if scipy.sparse.issparse(x) else x for x in (value, results[name]))
        tolerance = 1e-3 if want.dtype == np.float32 else 1e-8
        np.testing.assert_allclose(got, want, tolerance, tolerance, err_msg=f"{name} {label}", strict=True)


def test_every_example_is_listed():
    assert {case.partition(":")[0] for case in CASES} == {path.stem for path in EXAMPLES.glob("*.cpp")}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_the_interpreter(sdlc, case):
    uneven, tiny, _ = CASES[case]
    # The seed of a random placement follows the rank count; 0 is that of --split all.
    for inputs, runs in [(uneven(), [(1, 0), (2, 0), (3, 0), (4, 0)]), (tiny(), [(7, 0), (4, 1)])]:
        expected = run(sdlc, case, inputs, target="interp").outputs
        for ranks, seed in runs:
            process = run(sdlc, case, inputs, ranks=ranks, env={"SDLC_PLACEMENT": str(seed)})
            assert_same(process.outputs, expected, f"on {ranks} ranks with placement {seed}")


@pytest.mark.parametrize("case", [case for case, makers in CASES.items() if makers[2]])
def test_large_sizes_are_spread_without_a_fallback(sdlc, case):
    process = run(sdlc, case, CASES[case][2](), ranks=4, split=None)
    assert (process.stats["fallbacks"], process.stderr) == (0, "")
    assert process.stats["collectives"] > 0
    assert max((np.prod(blocks) for blocks in process.stats["layouts"].values()), default=4) == 4
