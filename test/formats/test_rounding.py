"""Decimal text becomes the nearest floating-point number, whatever its length."""

import ctypes
import random

import numpy as np
import pytest

EDGES = [
    *(
        "-0",
        "-0.0",
        "0e999",
        "1.",
        "1.e2",
        ".5",
        "9999999",
        "16777217",
        "1e-999",
        "4.9e-324",
        "2.4703282292062328e-324",
    ),
    *("9.007199254740993e15", "9.007199254740995e15", "1.6777217e7", "1.4e-45", "3.4028235e38", "9.999999999999999999"),
]


def spelling(rng, largest_exponent):
    def digits(most):
        return "".join(rng.choices("0001234567899", k=rng.randint(1, most)))

    exponent = rng.randint(-largest_exponent - 30, largest_exponent)
    return "".join(
        [
            rng.choice(["", "-", "+"]),
            rng.choice(["0", digits(9)]),
            rng.choice(["", "." + digits(8), "." + digits(26)]),
            rng.choice(["", "", f"e{exponent}", f"E{exponent:+03}"]),
        ]
    )


@pytest.mark.parametrize(
    ("dtype", "function", "result", "largest_exponent"),
    [("float64", "strtod", ctypes.c_double, 298), ("float32", "strtof", ctypes.c_float, 28)],
)
def test_same_bits_as_the_c_library(files, dtype, function, result, largest_exponent):
    rng = random.Random(0)
    words = EDGES + [spelling(rng, largest_exponent) for _ in range(60_000 - len(EDGES))]
    parse = getattr(ctypes.CDLL(None), function)
    parse.restype = result
    expected = np.array([parse(word.encode(), None) for word in words], dtype)
    files.put("t.csv", "\n".join(",".join(row) for row in np.reshape(words, (-1, 6))))
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(files.read("t.csv", f"{dtype}/2").ravel().view(bits), expected.view(bits))


@pytest.mark.parametrize(("dtype", "word"), [("float64", "1.8e308"), ("float32", "3.5e38"), ("float64", "1e")])
def test_refused_within_a_long_file(files, dtype, word):
    message = files.error(files.put("t.csv", f"1,2,3\n{word},2,3\n" + "1,2,3\n" * 20), f"{dtype}/2")
    assert "line 2: column 0: " in message
    assert f"'{word}'" in message
