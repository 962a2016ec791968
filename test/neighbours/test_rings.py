"""Deep halos for sparse products."""

from typing import Any

import numpy as np
import pytest
import scipy.sparse
from neighbours.loops import FINEST, KERNELS, assert_same_bits, system


def on_ranks(sdlc: Any, kernel: str, inputs: dict[str, Any], ranks: int, *options: object, **keywords: Any) -> Any:
    source = sdlc.root / "examples/cg.cpp" if kernel == "cg" else KERNELS
    words = ["--threads", 2 if keywords.get("env") else 1, "--s-step", *options]
    process = sdlc.attempt(source, inputs, kernel=kernel, ranks=ranks, split="A:0", options=words, **keywords)
    assert process.returncode == 0, process.stderr
    return process


def assert_close(actual: dict[str, Any], expected: dict[str, Any], tolerance: float = 1e-12) -> None:
    for name, array in expected.items():
        np.testing.assert_allclose(actual[name], array, rtol=0, atol=tolerance * np.abs(array).max(), err_msg=name)


def set_up(depth: int) -> int:
    """The exchanges that fetch each ring's lengths, and the columns and values of all but the last."""
    return 3 * depth - 2


def network(sdlc: Any, microseconds: float) -> list[object]:
    file = sdlc.folder / f"{microseconds}.toml"
    file.write_text(f"version = 1\nlink.within_node.latency_us = {microseconds}\n")
    return ["--machine", file]


def scrambled(inputs: dict[str, Any]) -> dict[str, Any]:
    order = np.random.default_rng(1).permutation(len(inputs["b"]))
    return inputs | {"A": inputs["A"][order][:, order].sorted_indices()}


def power_of(inputs: dict[str, Any]) -> Any:
    x = inputs["b"]
    for _ in range(inputs["steps"]):
        x = inputs["A"] @ x
    return x


def poisson(side: int) -> dict[str, Any]:
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return {"A": scipy.sparse.kronsum(line, line, format="csr"), "b": np.random.default_rng(0).random(side * side)}


@pytest.mark.parametrize(
    ("ranks", "inputs", "env"),
    [
        (2, system(3001, [-37, -1, 0, 2, 50], 51), FINEST),
        (3, system(2100, [-600, 0], 51), FINEST),
        (4, system(3, [0, 1], 51), None),
        (2, scrambled(system(10001, [-30, -1, 0, 1, 30], 131)), None),
    ],
    ids=["band", "one-sided", "empty-rank", "moved"],
)
def test_rings_give_the_results_of_one_rank(sdlc: Any, ranks: int, inputs: dict[str, Any], env: Any) -> None:
    for kernel, loops in (("products", 3), ("ringed", 2)):
        expected = sdlc.run(KERNELS, inputs, kernel=kernel, options=["--s-step", "off", "--threads", 1])
        deep = on_ranks(sdlc, kernel, inputs, ranks, 4, env=env)
        assert_close(deep.outputs, expected)
        assert deep.stats["accepted_steps"] >= loops * inputs["steps"]
        if kernel == "products":
            assert deep.stats["exchanges"] <= 4 * inputs["steps"] * 0.6  # With those that find rings and move rows.


def test_every_rank_computes_a_ghost_as_its_owner_does(sdlc: Any) -> None:
    """All rows are ghosts somewhere, so the bits depend neither on the ranks nor on the depth.

    Each of six ranks has enough peers for persistent requests.
    """
    inputs = system(150, [-40, -9, -1, 0, 1, 8, 41], 21)
    first, second = on_ranks(sdlc, "powers", inputs, 3, 8), on_ranks(sdlc, "powers", inputs, 6, 3)
    assert_same_bits(first.outputs, second.outputs)
    assert [run.stats["blocks"] for run in (first, second)] == [3, 7]
    assert [run.stats["exchanges"] for run in (first, second)] == [set_up(8) + 3, set_up(3) + 7]
    assert first.stats["allreduces"] == second.stats["allreduces"]  # The search takes two, however deep it goes.


def test_rings_that_grow_too_fast_are_not_used(sdlc: Any) -> None:
    rng, rows = np.random.default_rng(0), 60000
    links = (np.repeat(np.arange(rows), 8), rng.integers(rows, size=8 * rows))
    inputs = {"A": scipy.sparse.csr_array((np.full(8 * rows, 0.125), links)), "b": rng.random(rows), "steps": 6}
    run = on_ranks(sdlc, "powers", inputs, 3, 3)
    assert run.stats["exchanges"] == set_up(1) + 6
    assert_close(run.outputs, {"power": power_of(inputs)})


def test_auto_weighs_rings_against_the_latency(sdlc: Any) -> None:
    inputs = system(40000, [-200, -1, 0, 1, 200], 256)
    fast, slow = (on_ranks(sdlc, "powers", inputs, 2, "auto", *network(sdlc, latency)) for latency in (0.1, 100))
    assert fast.stats["exchanges"] >= 256
    assert slow.stats["exchanges"] <= 256 / 3
    assert_close(slow.outputs, fast.outputs)


def test_a_matrix_that_is_not_square(sdlc: Any) -> None:
    inputs = {"A": scipy.sparse.csr_array(np.arange(12.0).reshape(3, 4)), "b": np.ones(4), "steps": 1}
    assert_close(sdlc.run(KERNELS, inputs, kernel="powers"), {"power": power_of(inputs)})
    assert_close(sdlc.run(KERNELS, inputs | {"b": np.ones(3), "steps": 0}, kernel="powers"), {"power": np.ones(3)})
    assert "3" in sdlc.fail(KERNELS, inputs | {"steps": 2}, kernel="powers")


@pytest.mark.parametrize("inputs", [poisson(40), scrambled(poisson(100))], ids=["ordered", "scrambled"])
def test_a_krylov_basis_takes_one_exchange(sdlc: Any, inputs: dict[str, Any]) -> None:
    inputs = inputs | {"tol": 1e-9, "maxit": 1000}
    plain = on_ranks(sdlc, "cg", inputs, 2, "off")
    deep = on_ranks(sdlc, "cg", inputs, 2, 8, *network(sdlc, 100))
    assert_close({"x": deep.outputs["x"]}, {"x": plain.outputs["x"]}, 1e-7)
    assert deep.stats["accepted_steps"] > 6 * deep.stats["blocks"]
    assert deep.stats["exchanges"] <= deep.stats["blocks"] + deep.stats["fallback_steps"] + set_up(8) + 30


def test_blocks_and_classical_steps_share_one_layout(sdlc: Any) -> None:
    code = sdlc.emit(sdlc.root / "examples/cg.cpp", "fuse")
    assert code.count("sdl.inspect") == code.count("sdl.inspect reorder") == 2  # Only one of the two forms runs.
