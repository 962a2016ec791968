"""The NumPy originals of programs.cpp. Each takes the kernel's inputs and returns its outputs in order."""

from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.special


def trace(X):
    return {"p": scipy.special.softmax(X, 1), "c": np.cov(2 * X.T)}


def train(X, Y, W1, W2, steps):
    layers = [(W, np.zeros(W.shape[1], np.float32)) for W in (W1, W2)]
    for _ in range(steps):
        activations = [X]
        for W, b in layers:
            activations.append(np.tanh(activations[-1] @ W + b))
        error = (activations[-1] - Y) / len(X)
        for k, (W, b) in reversed(list(enumerate(layers))):
            error *= 1 - activations[k + 1] ** 2
            layers[k] = (W - 0.1 * activations[k].T @ error, b - 0.1 * error.sum(0))
            error = error @ W.T
    return dict(zip(["W1", "b1", "W2", "b2"], layers[0] + layers[1], strict=True))


def lu(A):
    position, L, U = scipy.linalg.lu(A, p_indices=True)
    return {"LU": np.tril(L, -1) + U, "order": np.argsort(position)}


def edit_distance(a, b):
    previous = list(range(len(b) + 1))
    for i, letter in enumerate(a, 1):
        current = [i]
        for j, other in enumerate(b, 1):
            current.append(min(previous[j] + 1, current[-1] + 1, previous[j - 1] + (letter != other)))
        previous = current
    return {"distance": previous[-1]}


def mandelbrot(n, steps):
    re, im = np.meshgrid(np.linspace(-2, 1, n), np.linspace(-1.2, 1.2, n))
    c = re + 1j * im
    z, count = np.zeros_like(c), np.zeros(c.shape, np.int32)
    for _ in range(steps):
        alive = abs(z) < 2
        z[alive] = z[alive] ** 2 + c[alive]
        count[alive] += 1
    return {"count": count}


def sieve(n):
    return {"primes": [p for p in range(2, n) if all(p % d for d in range(2, p))]}


def nbody(x, mass, steps):
    v = np.zeros_like(x)
    for _ in range(2 * steps):
        d = x[None] - x[:, None]
        v += 0.005 * np.einsum("ij,ijk->ik", mass * ((d * d).sum(-1) + 0.01) ** -1.5, d)
        x = x + 0.005 * v
    return {"x": x, "time": 0.01 * steps}


def descend(x):
    def f(x):
        return np.cosh(x - np.arange(len(x))).sum()

    iterations = evaluations = 0
    while abs(g := np.sinh(x - np.arange(len(x)))).max() >= 1e-3:
        t = 1.0
        evaluations += 1
        while f(x - t * g) > f(x) - 0.5 * t * g @ g:
            t *= 0.5
            evaluations += 1
        x = x - t * g
        iterations += 1
    return {"x": x, "iterations": iterations, "evaluations": evaluations, "converged": True}


def adams_bashforth(y, steps):
    slopes = [-y] * 3
    for _ in range(steps):
        y = y + 0.1 * np.array([23, -16, 5]) / 12 @ slopes
        slopes = [-y, *slopes[:-1]]
    return {"y": y}


def multilevel(u, depth=3):
    return {"u": 0.5 * (u + multilevel(u.reshape(-1, 2).mean(1), depth - 1)["u"].repeat(2)) if depth else u}


def periodic(b):
    frequencies = np.meshgrid(*map(np.fft.fftfreq, b.shape), indexing="ij")
    return {"x": np.fft.ifftn(np.fft.fftn(2 * b) / (7 - 2 * np.cos(2 * np.pi * np.array(frequencies)).sum(0))).real}


def normal(*shape, dtype=float):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


NETWORK = {"X": (17, 5), "Y": (17, 3), "W1": (5, 7), "W2": (7, 3)}
CALLS = [
    (trace, {"X": normal(11, 5)}),
    (train, {**{name: normal(*shape, dtype=np.float32) for name, shape in NETWORK.items()}, "steps": 5}),
    (lu, {"A": normal(13, 13)}),
    (edit_distance, {"a": normal(17, dtype=np.int32), "b": normal(23, dtype=np.int32)}),
    (mandelbrot, {"n": 23, "steps": 12}),
    (sieve, {"n": 200}),
    (nbody, {"x": normal(19, 3), "mass": abs(normal(19)), "steps": 3}),
    (descend, {"x": normal(5)}),
    (adams_bashforth, {"y": normal(7), "steps": 6}),
    (multilevel, {"u": normal(56)}),
    (periodic, {"b": normal(3, 5, 7)}),
]


@pytest.mark.parametrize(("original", "inputs"), CALLS, ids=[original.__name__ for original, _ in CALLS])
def test_program(sdlc, target, original, inputs):
    results = sdlc.run(Path(__file__).with_name("programs.cpp"), inputs, kernel=original.__name__)
    expected = original(**inputs)
    assert results.keys() == expected.keys()
    for name, value in results.items():
        tolerance = 1e-5 if value.dtype == np.float32 else 1e-11
        np.testing.assert_allclose(value, expected[name], tolerance, tolerance, err_msg=name, strict=True)
