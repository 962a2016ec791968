"""Sorts, scans, factorizations, sparse patterns and random draws give the interpreter's results on several ranks."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
from library.tables import Tables, assert_same, sample

FINEST = {"SDLC_GRAIN": "1"}
TABLES = Tables(prelude="namespace la = linalg;\n")


def add(name: str, parameters: str, expressions: str, setup: str = "") -> None:
    TABLES.add(name, parameters, dict.fromkeys(text.strip() for text in expressions.split(";")), setup)


add(
    "vectors",
    "Vector<double> x; Vector<int64_t> v; Matrix<float> X; Index k",
    """sort(x); argsort(x, descending); top_k(x, k).indices; top_k(v, k, 0, ascending).values; sort(X, 0);
    cumulative_sum(v, 0, include_initial); cumsum(X, 0); cumprod(1 + X / 64, 0); x(x > 0.0); nonzero(X > 0.0)[1];
    unique_all(v).inverse_indices; unique_counts(v).counts; searchsorted(sort(x), -x); isin(v, 3 * v);
    repeat(x, v % 3, 0); rng.permutation(x.shape(0)); rng.choice(1000 * x.shape(0), k);
    rng.gamma(abs(X)); rng.categorical(abs(v) + 1, k)""",
    "Random rng(5);",
)
add(
    "patterns",
    "Sparse<double> A; Sparse<double> B; Vector<int64_t> J",
    """transpose(A); A + B; A * B; matmul(A, transpose(B)); take(A, J, 0); take(A, J, 1); filter(A, A.data() > 0.0);
    csr_array(A.data(), A.row() % 5, A.col(), 5, A.shape(1)); concat({A, B}, 1); kron(A(slice(0, 2)), B)""",
)
add(
    "square",
    "Matrix<double> A; Matrix<double> S; Matrix<double> B",
    """la::cho_solve(la::cholesky(S), B); la::solve(A, B(slice(), 0)); la::inv(A); la::slogdet(A).sign;
    la::eigh(S).eigenvectors; la::eigvalsh(S)""",
)
add(
    "oblong",
    "Matrix<std::complex<double>> A; Vector<std::complex<double>> b",
    "QR.Q; QR.R; SVD.U; SVD.S; SVD.Vh; la::svdvals(A); la::lstsq(A, b).x",
    "auto QR = la::qr(A); auto SVD = la::svd(A);",
)
add("factor", "Matrix<double> S", "la::cholesky(S)")
add(
    "picks",
    "Index n; Index steps",
    "total",
    "Random rng(1); Index total = 0; for (auto step : range(steps)) total += sum(rng.choice(n, 8));",
)


def expect_interpreters(sdlc: Any, name: str, inputs: dict[str, Any], tolerance: float, **keywords: Any) -> Any:
    """Returns the statistics of the run on ranks."""
    expected = sdlc.run(TABLES.source, inputs, kernel=name, target="interp")
    process = sdlc.attempt(TABLES.source, inputs, kernel=name, **keywords)
    assert process.returncode == 0, process.stderr
    for k, expression in enumerate(TABLES.rows[name]):
        try:
            assert_same(process.outputs[f"r{k}"], expected[f"r{k}"], tolerance)
        except AssertionError as error:
            pytest.fail(f"{expression}: {error}")
    return process.stats


def positive_definite(rng: np.random.Generator, n: int) -> np.ndarray:
    noise = rng.standard_normal((n, n)) / n
    return np.diag(np.linspace(2, 9, n)) + noise @ noise.T


@pytest.mark.parametrize(
    ("ranks", "types", "env"),
    [(2, "*", FINEST), (2, "", {}), (3, "*/3", FINEST), (4, "*/1", FINEST), (7, "*/0", FINEST)],
)
def test_routines_agree_with_their_serial_forms(sdlc: Any, ranks: int, types: str, env: dict[str, str]) -> None:
    program: Path = sdlc.build / "bin" / "split-routines-test"
    options = "--gtest_brief=1", f"--gtest_filter=Split.*:{types}"
    process = sdlc.mpirun(ranks, program, *options, env=env | {"OMP_WAIT_POLICY": "passive"})
    assert process.returncode == 0, process.stdout[-4000:] + process.stderr


@pytest.mark.parametrize(
    ("ranks", "n", "env"), [(1, 50, {}), (2, 9001, {}), (3, 101, FINEST), (4, 0, {}), (7, 5, FINEST)]
)
def test_vectors(module_sdlc: Any, ranks: int, n: int, env: dict[str, str]) -> None:
    rng = np.random.default_rng(n)
    x = rng.standard_normal(n + 1).round(1)
    x[3::17] = np.nan
    inputs = {"x": x, "v": rng.integers(-40, 40, n + 1), "X": sample(rng, (n, 3), "float"), "k": n // 3}
    assert expect_interpreters(module_sdlc, "vectors", inputs, 10, ranks=ranks, env=env)["fallbacks"] == 0


@pytest.mark.parametrize(("ranks", "m", "n", "env"), [(2, 701, 1003, {}), (4, 37, 23, FINEST), (7, 3, 5, FINEST)])
def test_sparse_patterns(module_sdlc: Any, ranks: int, m: int, n: int, env: dict[str, str]) -> None:
    rng = np.random.default_rng(m)
    A, B = (sp.csr_array(rng.standard_normal((m, n)) * (rng.random((m, n)) < 9 / (n + 9))) for _ in range(2))
    inputs = {"A": A, "B": B, "J": rng.integers(0, min(m, n), 2 * m)}
    assert expect_interpreters(module_sdlc, "patterns", inputs, 10, ranks=ranks, env=env)["fallbacks"] == 0


@pytest.mark.parametrize(("ranks", "n", "env"), [(2, 521, {}), (3, 2, FINEST), (4, 19, FINEST), (7, 70, {})])
def test_square_matrices(module_sdlc: Any, ranks: int, n: int, env: dict[str, str]) -> None:
    rng = np.random.default_rng(n)
    S = positive_definite(rng, n)
    inputs = {"A": rng.permutation(S), "S": S, "B": rng.standard_normal((n, 3))}
    assert expect_interpreters(module_sdlc, "square", inputs, 1e4, ranks=ranks, env=env)["fallbacks"] == 0


@pytest.mark.parametrize(
    ("ranks", "m", "n", "env"), [(2, 9001, 7, {}), (3, 5, 1201, {}), (4, 13, 10, FINEST), (7, 5, 2, FINEST)]
)
def test_oblong_matrices(module_sdlc: Any, ranks: int, m: int, n: int, env: dict[str, str]) -> None:
    rng = np.random.default_rng(m)
    inputs = {"A": sample(rng, (m, n), "std::complex<double>"), "b": sample(rng, m, "std::complex<double>")}
    assert expect_interpreters(module_sdlc, "oblong", inputs, 1e4, ranks=ranks, env=env)["fallbacks"] == 0


def test_a_failed_factorization_is_one_message(module_sdlc: Any) -> None:
    message = module_sdlc.fail(TABLES.source, {"S": np.diag(9.5 - np.arange(11))}, kernel="factor", ranks=3, env=FINEST)
    assert message.count("is not positive definite") == 1
    assert TABLES.line_of("auto r0 = la::cholesky(S)") in message


def test_without_scalapack_the_matrix_is_gathered_and_reported(module_sdlc: Any) -> None:
    inputs, env = {"S": positive_definite(np.random.default_rng(0), 11)}, FINEST | {"SDLC_SCALAPACK": "missing.so"}
    lines = expect_interpreters(module_sdlc, "factor", inputs, 10, ranks=2, env=env)["lines"]
    assert [Path(line).name for line, counts in lines.items() if counts["fallbacks"]] == [
        TABLES.line_of("auto r0 = la::cholesky(S)")
    ]


def test_a_few_picks_need_no_communication(module_sdlc: Any) -> None:
    assert expect_interpreters(module_sdlc, "picks", {"n": 10**9, "steps": 50}, 0, ranks=3, split=None)["messages"] == 0
