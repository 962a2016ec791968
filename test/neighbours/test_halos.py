"""Sweeps that overlap exchanges with their interior rows, and deep halos."""

from typing import Any

import numpy as np
import pytest
from neighbours.loops import FINEST, KERNELS, assert_same_bits, grids, plate, system


def on_ranks(sdlc: Any, kernel: str, inputs: dict[str, Any], steps: object, **keywords: Any) -> Any:
    threads = 2 if keywords.get("env") else 1
    process = sdlc.attempt(
        KERNELS, inputs, kernel=kernel, options=["--s-step", steps, "--threads", threads], **keywords
    )
    assert process.returncode == 0, process.stderr
    return process


@pytest.mark.parametrize(("ranks", "rows", "split"), [(2, 97, "u:0"), (4, 41, "all"), (7, 5, "all")])
def test_stencils_keep_their_bits(sdlc: Any, ranks: int, rows: int, split: str) -> None:
    inputs = grids(rows, 11)
    expected = sdlc.run(KERNELS, inputs, kernel="stencils", options=["--s-step", "off"])
    plain = on_ranks(sdlc, "stencils", inputs, "off", ranks=ranks, split=split, env=FINEST)
    deep = on_ranks(sdlc, "stencils", inputs, 4, ranks=ranks, split=split, env=FINEST)
    assert_same_bits(plain.outputs, expected)
    assert_same_bits(deep.outputs, expected)
    assert plain.stats["blocks"] == 0
    assert deep.stats["exchanges"] < 0.6 * plain.stats["exchanges"]


def test_edges_branches_and_exits(sdlc: Any) -> None:
    inputs = plate(43, 13)
    expected = sdlc.run(KERNELS, inputs, kernel="edges", options=["--s-step", "off"])
    for steps in ("off", 4):
        assert_same_bits(on_ranks(sdlc, "edges", inputs, steps, ranks=3, env=FINEST).outputs, expected)


@pytest.mark.parametrize(
    ("ranks", "inputs"),
    [(2, system(3001, [-37, -1, 0, 2, 50], 5)), (3, system(2100, [-600, 0], 5)), (4, system(3, [0, 1], 5))],
)
def test_products_wait_only_with_their_edge_rows(sdlc: Any, ranks: int, inputs: dict[str, Any]) -> None:
    expected = sdlc.run(KERNELS, inputs, kernel="products", options=["--s-step", "off"])
    plain = on_ranks(sdlc, "products", inputs, "off", ranks=ranks, env=FINEST).outputs
    for name, array in expected.items():
        np.testing.assert_allclose(plain[name], array, rtol=1e-12, atol=1e-15, err_msg=name)


def test_one_exchange_for_each_block(sdlc: Any) -> None:
    heat, inputs = sdlc.root / "examples/heat.cpp", {"u": np.random.default_rng(0).random((64, 50)), "steps": 21}
    slow = sdlc.folder / "slow.toml"
    slow.write_text("version = 1\nlink.within_node.latency_us = 30\n")
    runs = [
        sdlc.attempt(heat, inputs, ranks=2, options=["--threads", 1, "--s-step", *words])
        for words in (["off"], [8], ["auto", "--machine", slow])
    ]
    plain, fixed, chosen = (run.stats for run in runs)
    assert (plain["exchanges"], plain["allreduces"]) == (1 + 21, 0)  # One exchange gives the input its ghosts.
    assert (fixed["exchanges"], fixed["blocks"], fixed["accepted_steps"]) == (1 + 3, 3, 21)
    assert chosen["exchanges"] <= 1 + 3
    for run in runs[1:]:
        assert_same_bits(run.outputs, runs[0].outputs)


def test_matrix_free_cg_has_two_sweeps_and_one_exchange(sdlc: Any) -> None:
    source, b = sdlc.root / "examples/generic_cg.cpp", np.random.default_rng(0).random((61, 6, 5))
    inputs, options = {"b": b, "tol": 0.0, "maxit": 12}, ["--s-step", "off", "--threads", 2]
    expected = sdlc.run(source, inputs, kernel="cg_stencil", options=options)
    for ranks, split in ((2, "b:0"), (4, "all")):
        run = sdlc.attempt(source, inputs, kernel="cg_stencil", ranks=ranks, split=split, options=options, env=FINEST)
        np.testing.assert_allclose(run.outputs["x"], expected["x"], rtol=1e-10)
        assert (run.stats["sweeps"], run.stats["exchanges"]) == (2 * 12 + 2, 12 + 2)


def test_ranks_agree_on_the_time_tiles_of_products(sdlc: Any) -> None:
    inputs, small = system(40001, [-70, -1, 0, 3], 11), sdlc.folder / "small.toml"
    small.write_text("version = 1\nnode.l3_mib = 1\ncore.l2_kib = 64\n")
    plain, tiled = (
        sdlc.attempt(KERNELS, inputs, kernel="powers", ranks=2, options=["--threads", 1, "--s-step", *words])
        for words in (["off"], ["auto", "--machine", small])
    )
    assert_same_bits(tiled.outputs, plain.outputs)
    assert (tiled.stats["blocks"], tiled.stats["accepted_steps"]) == (1, 11)
