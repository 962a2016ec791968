"""Vector math against long double and SciPy, over each function's whole range and its special values."""

import numpy as np
import pytest
import scipy.special

UNARY = {
    "exp": (np.exp, 2),
    "expm1": (np.expm1, 3),
    "log": (np.log, 2),
    "log1p": (np.log1p, 2),
    "tanh": (np.tanh, 4),
    "sin": (np.sin, 4),
    "atan": (np.arctan, 4),
    "sinh": (np.sinh, 4),
}
BINARY = {"hypot": (np.hypot, 2), "pow": (np.power, 3)}
CALLS = ", ".join([*(f"{name}(x)" for name in [*UNARY, "erf", "erfc"]), *(f"{name}(x, y)" for name in BINARY)])
OUTPUTS = ", ".join(f'"{name}"' for name in [*UNARY, "erf", "erfc", *BINARY])
SOURCE = "".join(
    f"auto on_{kind}(Vector<{kind}> x, Vector<{kind}> y) {{ return std::tuple{{{CALLS}}}; }}\n"
    f'SDLC_EXPORT(on_{kind}, inputs("x", "y"), outputs({OUTPUTS}));\n'
    for kind in ("float", "double")
)


def operands(dtype):
    rng, info, count = np.random.default_rng(1), np.finfo(dtype), 4001
    special = np.array([0, 0.5, 1, 2, 3, 2.5, info.max, info.tiny, info.smallest_subnormal, np.inf, np.nan])
    grid = [axis.ravel() for axis in np.meshgrid(*[np.concatenate([special, -special])] * 2)]
    limit = np.log(float(info.max))
    anywhere = np.exp(rng.uniform(-limit * 1.04, limit, (2, count))) * rng.choice([-1, 1], (2, count))
    bases = rng.uniform(0.5, 2, count)
    parts = [
        grid,
        anywhere,
        *(rng.uniform(-reach, reach, (2, count)) for reach in (1, 6, 30, limit * 1.2)),
        [bases, rng.uniform(-limit, limit, count) / np.log(bases)],
        [rng.uniform(-9, 9, count), rng.integers(-20, 20, count)],
    ]
    return np.concatenate(parts, axis=1).astype(dtype)


def assert_within_ulps(name, got, exact, ulps):
    rounded = exact.astype(got.dtype)
    ordinary = np.isfinite(rounded) & (exact != 0)
    np.testing.assert_array_equal(got[~ordinary], rounded[~ordinary], name)
    assert np.array_equal(np.signbit(got[exact == 0]), np.signbit(exact[exact == 0])), name
    spacing = np.spacing(np.minimum(abs(rounded), np.finfo(got.dtype).max / 2))
    assert (abs(got - exact) / spacing)[ordinary].max() <= ulps, name


@pytest.mark.parametrize("kind", ["float", "double"])
def test_errors_are_a_few_units_in_the_last_place(sdlc, kind):
    x, y = operands(np.float32 if kind == "float" else np.float64)
    results = sdlc.run(SOURCE, {"x": x, "y": y}, kernel=f"on_{kind}")
    wide_x, wide_y = x.astype(np.longdouble), y.astype(np.longdouble)
    with np.errstate(all="ignore"):
        for name, (function, ulps) in UNARY.items():
            assert_within_ulps(name, results[name], function(wide_x), ulps)
        for name, (function, ulps) in BINARY.items():
            assert_within_ulps(name, results[name], function(wide_x, wide_y), ulps)
        assert_within_ulps("erf", results["erf"], scipy.special.erf(x.astype(float)), 6)
        # The scaled form keeps the reference accurate far into the tail; its own error is several units.
        tail = scipy.special.erfcx(abs(x.astype(float))) * np.exp(-wide_x * wide_x)
        assert_within_ulps("erfc", results["erfc"], np.where(x < 0, 2 - tail, tail), 12)
