"""A simulated GPU for each rank."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gpu.test_programs import KERNELS
from ranks.test_examples import CASES, assert_same, plate, run, system


@pytest.mark.parametrize(("number", "case"), list(enumerate(CASES)))
def test_examples(sdlc, number, case):
    inputs, target = CASES[case][0](), ["cuda-sim", "hip-sim"][number % 2]
    expected = run(sdlc, case, inputs, target="interp").outputs
    for ranks, steps in [(2, "off"), (3, "4")]:
        process = run(sdlc, case, inputs, target=target, ranks=ranks, options=["--s-step", steps])
        assert_same(process.outputs, expected, f"on {ranks} ranks")
        assert process.stats["gpu"]["host_operations"] == 0


def test_only_the_ghosts_pass_through_the_host(sdlc):
    def downloaded(steps):
        inputs = {**plate(200, 16), "steps": steps}
        process = run(sdlc, "heat", inputs, target="cuda-sim", ranks=2, split="u:0", options=["--s-step", "off"])
        return process.stats["gpu"]["other_download_bytes"]

    assert downloaded(5) - downloaded(2) == 3 * 16 * 8


def test_a_check_that_fails_on_the_devices_stops_all_ranks(sdlc):
    inputs = {"next": np.array([2, 9, 1]), "weights": np.ones(3), "steps": 5}
    message = sdlc.fail(KERNELS, inputs, target="hip-sim", kernel="chase", ranks=3)
    assert message.count("index 9 is out of range") == 1


@pytest.mark.parametrize(("case", "inputs"), [("heat", plate(40, 16)), ("cg", system(15, 13))])
def test_a_gpu_aware_mpi_gets_device_addresses(sdlc, case, inputs):
    if sdlc.is_sanitized:
        pytest.skip("nothing may be preloaded before the sanitizer")
    aware = sdlc.folder / "aware.so"
    subprocess.run(["mpicc", "-shared", "-fPIC", Path(__file__).with_name("aware_mpi.c"), "-o", aware], check=True)
    env = {"LD_PRELOAD": str(aware), "SIMULATOR": str(sdlc.build / "lib" / "libsdlc-cuda-sim.so")}
    staged, direct = (
        run(sdlc, case, inputs, target="cuda-sim", ranks=3, env={**env, "SDLC_GPU_AWARE_MPI": flag}) for flag in "01"
    )
    for name, value in staged.outputs.items():
        np.testing.assert_array_equal(direct.outputs[name], value)
    assert [int(re.search(r"device addresses (\d+)", each.stdout)[1]) > 0 for each in (staged, direct)] == [False, True]
    assert direct.stats["gpu"]["other_download_bytes"] < staged.stats["gpu"]["other_download_bytes"]
