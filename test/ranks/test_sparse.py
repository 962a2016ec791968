"""Sparse products on several ranks agree with SciPy, and send only the entries of x that they need."""

import numpy as np
import pytest
import scipy.sparse
from benchmarks import matrices

STEPS = 33  # Enough for a matrix to be packed.
SOURCE = """
template <class T> auto products(Sparse<T> A, Sparse<T> B, Vector<T> x, Vector<T> v, Index steps) {
  Vector<T> once = matmul(B, v), back = matmul(transpose(B), once), y = 1 - x;
  for (auto step : range(steps)) {
    // Two products with one matrix share a sweep.
    Vector<T> next = matmul(A, x) + matmul(A, y * y);
    y = x;
    x = next / max(next);
  }
  for (auto step : range(steps)) {
    v = matmul(transpose(B), matmul(B, v));
    v /= max(v);
  }
  return std::tuple{once, back, x, v};
}
auto doubles(Sparse<double> A, Sparse<double> B, Vector<double> x, Vector<double> v, Index steps) {
  return products(A, B, x, v, steps);
}
auto floats(Sparse<float> A, Sparse<float> B, Vector<float> x, Vector<float> v, Index steps) {
  return products(A, B, x, v, steps);
}
SDLC_EXPORT(doubles, inputs("A", "B", "x", "v", "steps"), outputs("once", "back", "x", "v"));
SDLC_EXPORT(floats, inputs("A", "B", "x", "v", "steps"), outputs("once", "back", "x", "v"));

auto power(Sparse<double> A, Vector<double> x, Index steps, Index limit) {
  for (auto step : range(limit)) {
    break_if(step == steps);
    x += matmul(A, x);
  }
  return x;
}
SDLC_EXPORT(power, inputs("A", "x", "steps", "limit"), outputs("x"));
"""

SQUARE = {
    "grid": lambda rng: abs(matrices.seven_point(rng, 17)),
    "shuffled mesh": lambda rng: abs(matrices.mesh(rng, 9001, shuffled=True)),
    "web": lambda rng: matrices.web_links(rng, 3001, 4),
    "three rows": lambda rng: matrices.canonical(rng.random((3, 3))),
}


@pytest.mark.parametrize(
    ("ranks", "kernel", "square", "shape", "env"),
    [
        (1, "doubles", "shuffled mesh", (301, 77), {}),
        (2, "doubles", "grid", (2003, 301), {"SDLC_GRAIN": "1"}),
        (2, "floats", "shuffled mesh", (301, 2003), {}),
        (3, "doubles", "web", (5, 700), {"SDLC_GRAIN": "1"}),
        (4, "floats", "grid", (700, 2), {}),
        (4, "doubles", "shuffled mesh", (1001, 1001), {}),
        (7, "doubles", "three rows", (2, 5), {}),
    ],
)
def test_products_agree_with_scipy(sdlc, ranks, kernel, square, shape, env):
    rng = np.random.default_rng(0)
    a, b = SQUARE[square](rng), matrices.scattered(rng, *shape, 3)
    x, v = rng.random(a.shape[0]), rng.random(shape[1])
    inputs = {"A": a, "B": b, "x": x, "v": v, "steps": STEPS}
    options = ["--threads", 2 if env else 1]
    results = sdlc.run(SOURCE, inputs, kernel=kernel, ranks=ranks, options=options, env=env)

    once, y = b @ v, 1 - x
    for _ in range(STEPS):
        x, y = a @ x + a @ (y * y), x
        x /= x.max()
        v = b.T @ (b @ v)
        v /= v.max()
    tolerance = 1e-10 if kernel == "doubles" else 2e-3
    for name, expected in {"once": once, "back": b.T @ once, "x": x, "v": v}.items():
        np.testing.assert_allclose(results[name], expected, rtol=tolerance, atol=tolerance * 1e-3, err_msg=name)


def test_whole_columns_make_the_transposed_product_a_sum(sdlc):
    rng = np.random.default_rng(0)
    b, v = matrices.scattered(rng, 2003, 31, 3), rng.random(31)
    inputs = {"A": SQUARE["three rows"](rng), "B": b, "x": np.ones(3), "v": v, "steps": 0}
    run = sdlc.attempt(SOURCE, inputs, kernel="doubles", ranks=3, split="B:0", options=["--split", "v:none"])
    assert run.returncode == 0, run.stderr
    assert (run.stats["layouts"]["B"][0], run.stats["layouts"]["v"]) == (3, [1])
    np.testing.assert_allclose(run.outputs["back"], b.T @ (b @ v), rtol=1e-12)


def traffic_of_one_product(sdlc, matrix, ranks, limit):
    x = np.random.default_rng(1).random(matrix.shape[0])
    runs = [
        sdlc.attempt(
            SOURCE,
            {"A": matrix, "x": x, "steps": steps, "limit": limit},
            kernel="power",
            ranks=ranks,
            options=["--s-step", "off"],
        )
        for steps in (1, 2)
    ]
    assert [run.returncode for run in runs] == [0, 0], runs[0].stderr
    np.testing.assert_allclose(runs[1].outputs["x"], x + matrix @ (2 * x + matrix @ x), rtol=1e-12)
    return {key: runs[1].stats[key] - runs[0].stats[key] for key in ("collectives", "messages", "bytes_sent")}


def ring(points, offsets):
    rows = np.repeat(np.arange(points), len(offsets))
    columns = (rows + np.tile(offsets, points)) % points
    return matrices.canonical(scipy.sparse.coo_array((1 + np.arange(rows.size) % 5, (rows, columns))))


def test_only_the_needed_entries_go_to_neighbours(sdlc):
    """Each rank needs the three entries before its block, and no message goes the other way."""
    assert traffic_of_one_product(sdlc, ring(4001, [-3, -1, 0]), 7, limit=100) == {
        "collectives": 1,
        "messages": 7,
        "bytes_sent": 7 * 3 * 8,
    }


def test_a_scrambled_matrix_is_repartitioned_for_a_long_loop(sdlc):
    rng = np.random.default_rng(0)
    order = rng.permutation(30**3)
    matrix = matrices.canonical(abs(matrices.seven_point(rng, 30))[order][:, order])
    short, long = (traffic_of_one_product(sdlc, matrix, 3, limit)["bytes_sent"] for limit in (10, 1000))
    assert long < short / 8


@pytest.mark.parametrize("ranks", [2, 5])
def test_layouts_of_uneven_blocks(sdlc, ranks):
    process = sdlc.mpirun(ranks, sdlc.build / "bin" / "sparse-row-block-test", "--gtest_brief=1")
    assert process.returncode == 0, process.stdout + process.stderr
