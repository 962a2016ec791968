"""Distributions against SciPy's, and the promises about streams. Seeds are fixed, so no test fails by chance."""

import numpy as np
import pytest
from library.tables import Tables, assert_same
from scipy import special, stats

N = 40009
LEAST_P = 1e-4
TABLES = Tables()


def add(name, parameters, draws):
    TABLES.add(name, f"Index seed; {parameters}", dict.fromkeys(draws), "Random rng(seed);")


CONTINUOUS = {
    "rng.random(n)": stats.uniform(),
    "rng.random<float>(n, 1)": stats.uniform(),
    "rng.uniform(-2.0, 3.0, n)": stats.uniform(-2, 5),
    "rng.standard_normal<double>(n)": stats.norm(),
    "rng.standard_normal<float>(1, n)": stats.norm(),
    "rng.normal(full<double>(n, 3.0), 0.5)": stats.norm(3, 0.5),
    "rng.exponential(2.0, n)": stats.expon(scale=2),
    "rng.gamma(3, 0.25, n)": stats.gamma(3, scale=0.25),
    "rng.gamma<float>(0.5, n)": stats.gamma(0.5),
}
add("continuous", "Index n", CONTINUOUS)
add("gammas", "Matrix<double> shapes", ["rng.gamma(shapes)"])
add("truncated", "Vector<double> lo; Vector<double> hi; Index n", ["rng.truncated_normal(lo, hi, n, lo.shape(0))"])
add("integers", "Index lo; Index hi; Index n", ["rng.integers(lo, hi, n)"])
add(
    "picks",
    "Index n; Index k",
    ["rng.choice(n, k)", "rng.permutation(k)", "rng.permutation(eye<double>(minimum(k, 5)))"],
)
add("categories", "Matrix<double> W; Index n", ["rng.categorical(W(0), n)", "rng.categorical(W, n, W.shape(0))"])
add("correlated", "Vector<double> mean; Matrix<double> cov; Index n", ["rng.multivariate_normal(mean, cov, n)"])
add(
    "scalars",
    "Index n",
    ["rng.random()", "rng.standard_normal<float>()", "rng.integers(0, n)", "rng.choice(n)", "rng.gamma(2.0)"],
)
TABLES.add(
    "looped",
    "Index seed; Index n; Index steps",
    dict.fromkeys(["counts", "draws", "unrolled"]),
    """Random rng(seed), first(seed), second(seed);
  auto counts = zeros<int64_t>(n, n);
  for (auto i : range(steps)) { auto J = rng.choice(n, 2); counts(J(0), J(1)) += 1; }
  auto draws = zeros<double>(4, 3), unrolled = draws;
  for (auto i : range(4)) if_then(i != 1, [&] { draws(i) = first.random(3); });
  for (int i : {0, 2, 3}) unrolled(i) = second.random(3);""",
)
TABLES.add(
    "quantiles",
    "Index seed; Index n",
    dict.fromkeys(["a.random(n)", "b.standard_normal(n)", "c.random(7, 3)"]),
    "Random a(seed), b(seed), c(seed);",
)


def draw(sdlc, target, name, seed=1, **inputs):
    return list(TABLES.run(sdlc, target, name, seed=seed, **inputs).values())


def assert_uniform(u):
    assert stats.kstest(u.ravel(), "uniform").pvalue > LEAST_P


def assert_frequencies(counts, weights):
    weights = np.asarray(weights, float)
    assert not counts[weights == 0].any()
    assert stats.chisquare(counts[weights > 0], weights[weights > 0] * counts.sum() / weights.sum()).pvalue > LEAST_P


def test_continuous_distributions(module_sdlc, target):
    results = TABLES.run(module_sdlc, target, "continuous", seed=1, n=N)
    uniforms = [CONTINUOUS[expression].cdf(x.ravel()) for expression, x in results.items()]
    for (expression, x), u in zip(results.items(), uniforms, strict=True):
        assert x.dtype == (np.float32 if "float" in expression else np.float64)
        assert_uniform(u)
    assert np.abs(np.corrcoef([*uniforms, np.roll(uniforms[0], 1)]) - np.eye(len(uniforms) + 1)).max() < 4.5 / N**0.5
    assert all(x.size == 0 for x in draw(module_sdlc, target, "continuous", n=0))


def test_streams_depend_on_the_seed_alone(module_sdlc):
    reference = TABLES.run(module_sdlc, "interp", "continuous", seed=-7, n=N)
    for threads in 1, 3:
        results = TABLES.run(module_sdlc, "cpu", "continuous", ["--threads", threads], seed=-7, n=N)
        for expression, x in results.items():
            assert_same(x, reference[expression], 1000)
    other = draw(module_sdlc, "cpu", "continuous", 2**32 - 7, n=N)[0]
    assert not np.isin(other, reference["rng.random(n)"]).any()


def test_normals_are_quantiles_of_the_stream(module_sdlc, target):
    u, x, grid = draw(module_sdlc, target, "quantiles", n=N)
    np.testing.assert_allclose(x, special.ndtri(u + 2.0**-53), 1e-11)
    np.testing.assert_array_equal(grid.ravel(), u[:21])


def test_gamma(module_sdlc, target):
    shapes = [0.02, 0.3, 0.999, 1, 1.7, 30, 1e6, 1e14]
    (x,) = draw(module_sdlc, target, "gammas", shapes=np.tile([*shapes, 0, np.inf], (N, 1)))
    for shape, column in zip(shapes, x.T, strict=False):
        assert_uniform(stats.norm.cdf(column, shape, shape**0.5) if shape > 1e9 else special.gammainc(shape, column))
    assert (x[:, -2:] == [0, np.inf]).all()


def test_truncated_normal_in_far_tails(module_sdlc, target):
    inf = np.inf
    bounds = [(-inf, inf), (0, inf), (-1, 2), (5, inf), (-inf, -9), (8, 8.1), (34.9, inf), (35.1, 35.2), (-inf, -40)]
    bounds += [(1000, inf), (-1e4 - 1e-4, -1e4), (-50, 60), (-36, -34.99)]
    narrow = [(0, 1e-20), (20, 20 + 1e-10), (-1e-9, 1e-9)]
    lo, hi = np.array([*bounds, *narrow, (3, 3), (1e300, inf)]).T
    (x,) = draw(module_sdlc, target, "truncated", lo=lo.copy(), hi=hi.copy(), n=N)
    assert np.isfinite(x).all()
    assert ((lo <= x) & (x <= hi)).all()
    for (a, b), column in zip(bounds + narrow, x.T, strict=False):
        if (a, b) in narrow:
            assert_uniform((column - a) / (b - a))
        else:
            a, b, column = (-b, -a, -column) if a > 0 else (a, b, column)
            low, u = (np.exp(special.log_ndtr(y) - special.log_ndtr(b)) for y in (a, column))
            assert_uniform((u - low) / (1 - low))


@pytest.mark.parametrize(("lo", "hi"), [(-3, 4), (0, 3 * 2**61), (-(2**63), 2**63 - 1)])
def test_integers(module_sdlc, target, lo, hi):
    (x,) = draw(module_sdlc, target, "integers", lo=lo, hi=hi, n=N)
    assert x.dtype == np.int64
    assert_frequencies(np.bincount([(int(v) - lo) * 7 // (hi - lo) for v in x]), np.ones(7))
    if hi - lo > 7:
        assert_frequencies(np.bincount(x % 3), np.ones(3))


@pytest.mark.parametrize(
    ("n", "k"), [(0, 0), (1, 1), (5, 0), (10007, 10007), (10007, 5003), (10007, 1009), (2**62, 1009)]
)
def test_picks_are_distinct(module_sdlc, target, n, k):
    picks, permutation, rows = draw(module_sdlc, target, "picks", n=n, k=k)
    assert len(set(picks)) == k
    assert ((picks >= 0) & (picks < n)).all()
    np.testing.assert_array_equal(np.sort(permutation), np.arange(k))
    np.testing.assert_array_equal(rows @ rows.T, np.eye(min(k, 5)))
    if k > 1:
        assert_uniform(picks[: k // 2] / n)
        assert stats.spearmanr(permutation, np.arange(k)).pvalue > LEAST_P


@pytest.mark.parametrize("n", [3, 29])
def test_loops_and_branches_advance_the_stream(module_sdlc, target, n):
    counts, draws, unrolled = draw(module_sdlc, target, "looped", n=n, steps=6000)
    assert_frequencies(counts, 1 - np.eye(n))
    np.testing.assert_array_equal(draws, unrolled)


def test_categorical(module_sdlc, target):
    W = np.array([[0, 1, 0, 2.5, 4, 0], [1e-300, 0, 0, 0, 0, 3e-300], [5, 5, 5, 5, 5, 5]])
    single, batched = draw(module_sdlc, target, "categories", W=W, n=N)
    for picks, weights in zip([single, *batched.T], [W[0], *W], strict=True):
        assert_frequencies(np.bincount(picks, minlength=6), weights)


@pytest.mark.parametrize("rank", [2, 3])
def test_multivariate_normal(module_sdlc, target, rank):
    mean, factor = np.array([1.0, -2, 30]), np.random.default_rng(1).standard_normal((3, rank))
    (x,) = draw(module_sdlc, target, "correlated", mean=mean, cov=factor @ factor.T, n=N)
    z = np.linalg.pinv(factor) @ (x - mean).T
    np.testing.assert_allclose((factor @ z).T + mean, x, atol=1e-6)
    assert_uniform(special.ndtr(z))
    np.testing.assert_allclose(np.cov(z), np.eye(rank), atol=0.03)


def test_no_extents_give_a_scalar(module_sdlc, target):
    results = draw(module_sdlc, target, "scalars", n=1)
    assert [(x.shape, x.dtype.name) for x in results] == [
        ((), t) for t in ("float64", "float32", "int64", "int64", "float64")
    ]


@pytest.mark.parametrize(
    ("name", "inputs", "cause"),
    [
        ("gammas", {"shapes": [[1.0, -2]]}, "a shape is -2"),
        ("gammas", {"shapes": [[np.nan]]}, "a shape is nan"),
        ("truncated", {"lo": [2.0], "hi": [1.0], "n": 1}, "interval is empty"),
        ("integers", {"lo": 3, "hi": 3, "n": 1}, "no integer is at least 3 and below 3"),
        ("integers", {"lo": 0, "hi": 3, "n": -1}, "-1"),
        ("picks", {"n": 3, "k": 4}, "cannot pick 4 distinct values out of 3"),
        ("categories", {"W": [[1.0, 1], [0, 0]], "n": 1}, "positive, finite sum"),
        ("correlated", {"mean": [0.0, 0], "cov": [[1.0, 2], [2, 1]], "n": 1}, "positive semidefinite"),
    ],
)
def test_bad_parameters(module_sdlc, target, name, inputs, cause):
    message = TABLES.fail(module_sdlc, target, name, seed=1, **inputs)
    assert cause in message
    assert "kernel.cpp:" in message


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("auto x = rng.random(n) - rng.random(n);", "draws twice"),
        ("auto f = [&] { return rng.random(n); }; auto x = maximum(f(), f());", "draws twice"),
        ("Random other = rng; auto x = other.random(n);", "cannot be copied"),
    ],
)
def test_open_orders_and_copies_are_refused(sdlc, statement, cause):
    source = f'auto k(Index n) {{ Random rng(1);\n{statement}\nreturn x; }}\nSDLC_EXPORT(k, inputs("n"), outputs("x"));'
    message = sdlc.fail(source, {"n": 2}, target="interp")
    assert "kernel.cpp:2" in message
    assert cause in message


def test_orders_that_cpp_fixes_are_accepted(sdlc):
    source = """
    auto k(Index n) {
      Random rng(1);
      auto a = rng.random(n), b = rng.random<double>(n); // a - b
      auto c = rng.normal(rng.random(n), 1.0);
      c(rng.integers(0, n)) += rng.random();
      for (int i = 0; i < 2; ++i) a += rng.random(n) * 2;
      return std::tuple{a + b + c, rng.random(), rng.random()};
    }
    SDLC_EXPORT(k, inputs("n"), outputs("x", "y", "z"));"""
    results = sdlc.run(source, {"n": 2}, target="interp")
    assert results["y"] != results["z"]


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("continuous", {"n": 1009}),
        ("continuous", {"n": 0}),
        ("gammas", {"shapes": np.tile([0, 1e-5, 1.0], (1009, 1))}),
        ("truncated", {"lo": [-1.0, 50], "hi": [1.0, 60], "n": 101}),
        ("categories", {"W": [[1.0, 0]], "n": 3}),
        ("correlated", {"mean": [0.0, 0], "cov": np.ones((2, 2)), "n": 3}),
    ],
)
def test_check_finite_sees_no_inner_infinities(module_sdlc, name, inputs):
    assert all(np.isfinite(x).all() for x in draw(module_sdlc, "interp", name, options=["--check-finite"], **inputs))
