"""A quick slice of campaign.py."""

import platform
from pathlib import Path

import pytest
from generator.campaign import Target, check


def test_cpu_agrees_with_interp_on_random_programs(tmp_path):
    assert check(range(120), tmp_path, Target(), shrink=1) == {"agree": 120}


@pytest.mark.parametrize(("arch", "feature", "first"), [("x86-64-v2", "sse4_2", 200), ("x86-64-v3", "avx2", 300)])
def test_narrower_vectors_agree_too(tmp_path, arch, feature, first):
    if platform.machine() != "x86_64" or feature not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this CPU does not run {arch}")
    assert check(range(first, first + 40), tmp_path, Target(arch), shrink=1) == {"agree": 40}


def test_ranks_agree_with_interp_on_random_programs(tmp_path):
    assert check(range(400, 430), tmp_path, Target(ranks=(1, 2, 3, 4, 7)), shrink=0) == {"agree": 30}


@pytest.mark.parametrize(("name", "first"), [("cuda-sim", 60), ("hip-sim", 500)])
def test_simulated_gpus_agree_too(tmp_path, name, first):
    assert check(range(first, first + 20), tmp_path, Target(name=name), shrink=0) == {"agree": 20}


def test_simulated_gpus_on_ranks_agree_too(tmp_path):
    target = Target(name="cuda-sim", ranks=(2, 3), placements=1)
    assert check(range(200, 208), tmp_path, target, shrink=0) == {"agree": 8}
