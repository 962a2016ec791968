"""examples/cg.cpp from the command line: real matrices, and mistakes in its inputs."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from numpy.linalg import norm

SPD = "fv1 mesh3e1 bodyy4 fv3 nos3 bodyy6 1138_bus ted_B nos7 bcsstk16 bcsstk15 bcsstk18"
TOLERANCE, LIMIT = 1e-8, 10000
A = scipy.sparse.diags_array([1.0, 2.0, 3.0]).tocsr()


@pytest.fixture
def cg(sdlc):
    return sdlc.root / "examples" / "cg.cpp"


@pytest.mark.parametrize("name", SPD.split())
def test_real_matrices_are_solved_as_well_as_by_scipy(sdlc, cg, data, name):
    path = data / "sparse" / f"{name}.mtx.gz"
    matrix = scipy.sparse.csr_array(scipy.io.mmread(path, spmatrix=False))
    b = matrix @ np.random.default_rng(0).standard_normal(matrix.shape[0])
    steps = []
    x, unconverged = scipy.sparse.linalg.cg(
        matrix, b, rtol=TOLERANCE, maxiter=LIMIT, callback=lambda _: steps.append(1)
    )
    out = sdlc.run(cg, {"A": path, "b": b})
    ours, theirs = (norm(b - matrix @ solution) / norm(b) for solution in (out["x"], x))
    if unconverged:
        # CG's residual swings from step to step, so only its magnitude can be compared.
        assert ours <= 10 * theirs
    else:
        assert ours <= 1.1 * max(theirs, TOLERANCE)
        assert abs(out["iterations"] - len(steps)) <= 1 + 0.05 * len(steps)


def test_zero_right_hand_side(sdlc, cg, target):
    out = sdlc.run(cg, {"A": A, "b": np.zeros(3)})
    assert out["x"].tolist() == [0, 0, 0]
    assert out["iterations"] == 0


def test_wrong_length(sdlc, cg, target):
    message = sdlc.fail(cg, {"A": A, "b": np.ones(5)})
    assert "b has 5" in message
    assert "A has 3" in message
    assert "cg.cpp:" in message


def test_wrong_length_is_found_before_the_first_iteration(sdlc, cg):
    assert "b has 5" in sdlc.fail(cg, {"A": A, "b": np.zeros(5)})


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({"A": A, "b": np.array([1, np.nan, 1])}, "the input b holds a NaN or an infinity"),
        ({"A": A * np.inf, "b": np.ones(3)}, "the input A holds a NaN or an infinity"),
        ({"A": A * 0, "b": np.ones(3)}, "cg.cpp:13: this line gives a NaN or an infinity"),
    ],
)
def test_check_finite(sdlc, cg, target, inputs, expected):
    assert expected in sdlc.fail(cg, inputs, options=["--check-finite"])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"b": None}, "input b (float64 vector) is missing; add b=FILE"),
        ({"b": "absent.npy"}, "input b: absent.npy: no such file"),
        ({"A": "bda.mtx"}, "input A: bda.mtx: no such file; did you mean bad.mtx?"),
        ({"A": "x.mtx"}, "input A: x.mtx: no such file; name one that holds a sparse float64 matrix"),
        ({"b": 1}, "input b: 1 is a number; name a file that holds a float64 vector"),
        ({"b": np.ones((3, 3))}, "input b: "),
        ({"A": "bad.mtx"}, "input A: bad.mtx"),
        ({"tol": "small"}, "input tol: 'small' is neither a number nor a file"),
        ({"maxit": 2.5}, "input maxit: "),
        ({"maxiter": 3}, "cg has no input 'maxiter'; did you mean maxit?"),
        ({"a": A}, "did you mean A?"),
        ({"omega": 1}, "the inputs are A, b, tol, maxit"),
        ({"A,b": "bad.mtx"}, "input A is given twice"),
    ],
)
def test_mistakes_name_the_argument(sdlc, cg, change, expected):
    (sdlc.folder / "bad.mtx").write_text("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 1 1\n")
    inputs = {name: value for name, value in {"A": A, "b": np.ones(3), **change}.items() if value is not None}
    assert expected in sdlc.fail(cg, inputs)
