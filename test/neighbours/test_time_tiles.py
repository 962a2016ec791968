"""Time tiles give the bits of the plain loop, which gives the interpreter's results."""

import json
from typing import Any

import numpy as np
import pytest
import scipy.sparse
from neighbours.loops import FINEST, KERNELS, assert_same_bits, grids, plate, system


def run(sdlc: Any, kernel: str, inputs: dict[str, Any], *options: object, **keywords: Any) -> Any:
    """The results, and the statistics."""
    stats = sdlc.folder / "stats.json"
    results = sdlc.run(KERNELS, inputs, kernel=kernel, options=["--stats", stats, *options], **keywords)
    return results, json.loads(stats.read_text())


@pytest.mark.parametrize(
    ("kernel", "inputs", "loops"),
    [
        ("stencils", grids(97, 11), 5),
        ("stencils", grids(4, 11), 5),
        ("edges", plate(131, 13), 4),
        ("edges", plate(5, 13), 4),
        ("products", system(3001, [-37, -1, 0, 2, 50], 11), 3),
        ("products", system(700, [-600, 0, 1], 11), 3),
    ],
)
def test_blocks_of_any_length_keep_the_bits(sdlc: Any, kernel: str, inputs: dict[str, Any], loops: int) -> None:
    plain, stats = run(sdlc, kernel, inputs, "--s-step", "off", "--threads", 3, env=FINEST)
    assert stats["blocks"] == 0
    for name, expected in sdlc.run(KERNELS, inputs, kernel=kernel, target="interp").items():
        np.testing.assert_allclose(plain[name], expected, rtol=1e-5 if name == "upwind" else 1e-10, atol=1e-12)
    for steps, threads, env in (("auto", 3, FINEST), (2, 1, FINEST), (8, 2, FINEST), (1000, 3, FINEST), (4, 2, None)):
        tiled, stats = run(sdlc, kernel, inputs, "--s-step", steps, "--threads", threads, env=env)
        assert_same_bits(tiled, plain)
        assert 9 * loops <= stats["accepted_steps"] <= 13 * loops
        assert loops <= stats["blocks"] <= 7 * loops


@pytest.mark.parametrize(("rows", "steps"), [(0, 3), (1, 3), (40, 0), (40, 1)])
def test_hardly_any_rows_or_steps(sdlc: Any, rows: int, steps: int) -> None:
    inputs = grids(max(rows, 1), steps) | {"v": np.ones(rows, np.float32)}
    plain, _ = run(sdlc, "stencils", inputs, "--s-step", "off")
    assert_same_bits(run(sdlc, "stencils", inputs, "--s-step", 4, env=FINEST)[0], plain)


def test_auto_tiles_only_what_leaves_the_cache(sdlc: Any) -> None:
    assert run(sdlc, "stencils", grids(97, 11))[1]["blocks"] == 0
    large = grids(4, 70) | {"u": np.random.default_rng(0).random((900, 801))}
    tiled, stats = run(sdlc, "stencils", large, "--threads", 2)
    assert stats["accepted_steps"] >= 3 * 69
    assert stats["blocks"] <= 9
    plain, plain_stats = run(sdlc, "stencils", large, "--threads", 2, "--s-step", "off")
    assert_same_bits(tiled, plain)
    assert stats["peak_memory_bytes"] < plain_stats["peak_memory_bytes"] + 2 * large["u"].nbytes


def test_half_stored_matrix(sdlc: Any) -> None:
    """Its products carry state from one tile to the next."""
    rng = np.random.default_rng(0)
    nodes = 4000
    near = np.tile(np.arange(nodes), 3)
    far = np.minimum(near + rng.integers(60, size=near.size), nodes - 1)
    links = scipy.sparse.coo_array((np.ones(near.size), (near, far)))
    half = scipy.sparse.kron(links, np.ones((3, 3)), format="csr")
    half.data = rng.random(half.nnz) / 20
    inputs = {"A": (half + half.T).tocsr(), "b": rng.random(3 * nodes), "steps": 11}
    plain, _ = run(sdlc, "products", inputs, "--s-step", "off", "--threads", 2)
    for env in (FINEST, None):
        assert_same_bits(run(sdlc, "products", inputs, "--s-step", 4, "--threads", 2, env=env)[0], plain)


def test_a_check_fails_inside_a_block(sdlc: Any) -> None:
    message = sdlc.fail(KERNELS, {"u": np.ones((9, 9)), "steps": 9}, kernel="failing", options=["--s-step", 4])
    assert "too many steps" in message


def test_strips_of_unlike_arrays_share_no_memory(sdlc: Any) -> None:
    inputs = {"w": np.random.default_rng(0).random((30, 7, 40)), "steps": 9}
    tiled, stats = run(sdlc, "unlike", inputs, "--s-step", 9, env=FINEST)
    assert stats["accepted_steps"] == 9
    assert_same_bits(tiled, run(sdlc, "unlike", inputs, "--s-step", "off")[0])
