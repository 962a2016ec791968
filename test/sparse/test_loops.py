"""Compiled loops of products agree with SciPy on each layout, however the rows are divided among threads."""

import functools

import numpy as np
import pytest
import scipy.sparse
from benchmarks import matrices

STEPS = 33  # Enough for the matrix to be packed and renumbered.
SOURCE = """
template <class T> auto iterate(Sparse<T> A, Vector<T> x, Index steps) {
  // More sums than a worker can hand back with the news that it has finished.
  std::array<Scalar<T>, 9> moments{1, 0, 0, 0, 0, 0, 0, 0, 0};
  Vector<T> y = x;
  for (auto step : range(steps)) {
    x = 0.5 * x + y / moments[0];
    y = matmul(A, x);
    moments[0] = max(abs(y));
    for (int k = 1; k < 9; ++k)
      moments[k] = sum(abs(y + k));
  }
  Scalar<T> total = 0;
  for (int k = 0; k < 9; ++k)
    total += (k + 1) * moments[k];
  return std::tuple{y, total};
}
auto doubles(Sparse<double> A, Vector<double> x, Index steps) { return iterate(A, x, steps); }
auto floats(Sparse<float> A, Vector<float> x, Index steps) { return iterate(A, x, steps); }
SDLC_EXPORT(doubles, inputs("A", "x", "steps"), outputs("y", "total"));
SDLC_EXPORT(floats, inputs("A", "x", "steps"), outputs("y", "total"));

auto normal(Sparse<double> A, Vector<double> x, Index steps) {
  for (auto step : range(steps)) {
    x = matmul(transpose(A), matmul(A, x));
    x /= max(abs(x));
  }
  return x;
}
SDLC_EXPORT(normal, inputs("A", "x", "steps"), outputs("x"));
"""


def points_on_a_strip(rng, count, unknowns, shuffled):
    rows = np.repeat(np.arange(count), 8)
    columns = np.minimum(rows + rng.integers(40, size=rows.size), count - 1)
    links = scipy.sparse.csr_array((rng.random(rows.size), (rows, columns)), (count, count))
    order = rng.permutation(count) if shuffled else np.arange(count)
    block = rng.random((unknowns, unknowns))
    return scipy.sparse.kron((links + links.T)[order][:, order], block + block.T)


BUILDERS = {
    "diagonals": lambda rng: abs(matrices.seven_point(rng, 23)),
    "blocks": lambda rng: points_on_a_strip(rng, 3001, 3, shuffled=False),
    "renumbered blocks": lambda rng: points_on_a_strip(rng, 3001, 3, shuffled=True),
    "renumbered slices": lambda rng: points_on_a_strip(rng, 9001, 1, shuffled=True),
    "triangle": lambda rng: points_on_a_strip(rng, 160001, 1, shuffled=False),
    "power law": lambda rng: matrices.web_links(rng, 9001, 4),
}


@functools.cache
def problem(name):
    rng = np.random.default_rng(0)
    matrix = matrices.canonical(BUILDERS[name](rng))
    start = x = y = rng.random(matrix.shape[0])
    largest = 1.0
    for _ in range(STEPS):
        x = 0.5 * x + y / largest
        y = matrix @ x
        largest = abs(y).max()
    return matrix, start, y, largest + sum((k + 1) * abs(y + k).sum() for k in range(1, 9))


@pytest.mark.parametrize(
    ("kernel", "threads", "environment"),
    [
        ("doubles", 1, {}),
        ("doubles", 2, {"SDLC_GRAIN": "1"}),
        ("doubles", 5, {"OMP_THREAD_LIMIT": "2"}),
        ("floats", 3, {}),
    ],
)
@pytest.mark.parametrize("name", BUILDERS)
def test_square_matrix(sdlc, monkeypatch, name, kernel, threads, environment):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    matrix, x, y, total = problem(name)
    results = sdlc.run(SOURCE, {"A": matrix, "x": x, "steps": STEPS}, kernel=kernel, options=["--threads", threads])
    tolerance = 1e-12 if kernel == "doubles" else 1e-4
    np.testing.assert_allclose(results["y"], y, rtol=tolerance, atol=tolerance * 1e-3 * y.max())
    np.testing.assert_allclose(results["total"], total, rtol=tolerance)


@pytest.mark.parametrize("shape", [(20011, 301), (301, 20011)])
def test_rectangular_matrix_with_empty_rows_and_its_transpose(sdlc, shape):
    rng = np.random.default_rng(0)
    matrix = scipy.sparse.random_array(shape, density=0.005, format="csr", rng=rng)
    start = x = rng.random(shape[1])
    for _ in range(STEPS):
        x = matrix.T @ (matrix @ x)
        x /= x.max()
    results = sdlc.run(SOURCE, {"A": matrix, "x": start, "steps": STEPS}, kernel="normal")
    np.testing.assert_allclose(results["x"], x, rtol=1e-11)
