"""The program from `sdlc build --smpi`, on ranks that SimGrid simulates."""

import pytest
from benchmarks import store
from benchmarks.simulated_cluster import Cluster, build, simulate
from benchmarks.simulated_scaling import PROBLEMS, STEPS, measure


@pytest.fixture(scope="module")
def cg(module_sdlc):
    if not (module_sdlc.build / "lib" / "libsdlc-smpi.a").exists():
        pytest.skip("SimGrid is not installed")
    if module_sdlc.is_sanitized:
        pytest.skip("SimGrid's launcher cannot load sanitized code")
    case = PROBLEMS["cg"].at(4)
    return case, build(case.source, case.kernel, module_sdlc.folder, sdlc=module_sdlc.tool)


def test_answers_are_right_and_the_clock_is_simulated(cg, tmp_path):
    case, program = cg
    latency = 1e-3
    point = measure(case, program, Cluster(64, latency), tmp_path, computation=False, options=["--split", "all"])
    assert point.grid == [64]
    # Each iteration has two allreduces of six rounds and one exchange; the call has a few more collectives.
    assert 13 <= point.iteration / latency <= 13 + 20 / STEPS


def test_set_up_needs_no_round_for_each_rank(cg, tmp_path):
    """With free computation and an unlimited bandwidth, time counts rounds of messages. They may grow as log P."""
    case, program = cg
    inputs = store.arguments(store.prepare(case, tmp_path)) | {"maxit": 1}

    def rounds(ranks):
        options = ["--split", "all", "--s-step", "off", "--out-dir", tmp_path / "out"]
        stats = simulate(program, Cluster(ranks, 1e-3, 1e15), inputs, options, computation=False, timeout=120)
        return (stats["read_seconds"] + stats["kernel_seconds"]) / 1e-3

    assert rounds(64) <= 2.1 * rounds(8)
