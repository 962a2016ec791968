"""What a user of `--target` meets: messages, statistics, built files, and the folder of tools/gpu-check."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gpu_check import peers
from gpu_check.workloads import workloads
from numpy.testing import assert_allclose

KERNELS = Path(__file__).resolve().parents[3] / "tools" / "gpu_check" / "kernels.cpp"


def triad(sdlc, target, n=5000, **keywords):
    x = np.arange(float(n))
    stats = sdlc.folder / "stats.json"
    options = [] if "ranks" in keywords else ["--stats", stats]
    process = sdlc.attempt(KERNELS, {"x": x, "y": -x}, kernel="triad", target=target, options=options, **keywords)
    if process.returncode == 0:
        assert_allclose(process.outputs["z"], -2 * x)
        process.gpu = (json.loads(stats.read_text()) if options else process.stats)["gpu"]
    return process


@pytest.mark.parametrize(("target", "file"), [("cuda", "libcuda.so.1"), ("hip", "libamdhip64.so.6")])
def test_a_missing_driver_is_named(sdlc, target, file):
    variable = f"SDLC_{target.upper()}_DRIVER"
    process = triad(sdlc, target)
    if "cannot load" in process.stderr:  # This machine may have a driver.
        assert process.returncode == 1
        assert file in process.stderr
    for chosen, reason in [(sdlc.folder / "absent.so", "No such file"), ("libm.so.6", "it lacks")]:
        process = triad(sdlc, target, env={variable: str(chosen)})
        assert process.returncode == 1
        assert f"{chosen}: " in process.stderr
        assert reason in process.stderr
        assert variable in process.stderr


def test_a_chip_without_code_is_named(sdlc):
    """The simulator plays the real driver, and claims to be gfx90a."""
    env = {"SDLC_HIP_DRIVER": str(sdlc.build / "lib" / "libsdlc-hip-sim.so")}
    words = ["run", KERNELS, "--kernel", "alternating", "n=1", "--target", "hip", "--arch", "gfx942"]
    process = sdlc.command(*words, env=env)
    assert process.returncode == 1
    assert "is gfx90a, but this code was built for gfx942" in process.stderr


@pytest.mark.parametrize("target", ["cuda-sim", "hip-sim"])
def test_statistics_count_copies_and_launches(sdlc, target):
    counted = triad(sdlc, target, env={"SDLC_GRAIN": "1"}).gpu
    assert {key: value for key, value in counted.items() if value and key != "name"} == {
        "launches": 1,
        "synchronizations": 1,
        "input_copies": 2,
        "input_bytes": 80_000,
        "result_copies": 1,
        "result_bytes": 40_000,
    }


def test_memory_and_devices(sdlc):
    counted = triad(sdlc, "cuda-sim", 12_000, env={"SDLC_SIM_MEMORY": "200000"}).gpu
    assert (counted["streamed_bytes"], counted["input_bytes"]) == (96_000, 96_000)
    assert triad(sdlc, "cuda-sim", env={"SDLC_SIM_DEVICES": "2", "SLURM_LOCALID": "3"}).gpu["device"] == 1
    for env, message in [
        ({"SDLC_SIM_MEMORY": "30000"}, "an array needs 39.1 KiB (40000 bytes)"),
        ({"SDLC_SIM_DEVICES": "0"}, "finds no GPU"),
        ({"SDLC_GPU_DEVICE": "1"}, "there is no GPU 1"),
        ({"SDLC_GPU_BLOCKS_PER_MULTIPROCESSOR": "many"}, "needs a whole number from 1 to 64, not 'many'"),
    ]:
        process = triad(sdlc, "cuda-sim", env=env)
        assert process.returncode == 1
        assert message in process.stderr


def test_ranks_share_the_work_and_report_a_missing_gpu_once(sdlc):
    assert triad(sdlc, "cuda-sim", ranks=2, env={"SDLC_SIM_DEVICES": "2"}).gpu["input_bytes"] == 40_000
    process = triad(sdlc, "cuda-sim", ranks=2, env={"SDLC_SIM_DEVICES": "0"})
    assert process.returncode == 1
    assert process.stderr.count("finds no GPU") == 1


def test_the_folder_of_gpu_check_passes_and_can_fail(sdlc):
    if sdlc.is_sanitized:
        pytest.skip("Python cannot load sanitized libraries")
    pack = [sys.executable, "-m", "gpu_check.pack", "-o", "built", "--targets", "hip-sim"]
    env = {**os.environ, "PYTHONPATH": str(sdlc.root / "tools")}
    subprocess.run([*pack, "--only", "lookup", "heat", "copy"], cwd=sdlc.folder, env=env, check=True, timeout=600)
    folder = (sdlc.folder / "built").rename(sdlc.folder / "moved elsewhere")

    def run(*words):
        command = [folder / "run", "-o", sdlc.folder / "report.json", *words]
        status = subprocess.run(command, env={"PATH": "/usr/bin:/bin"}, check=False, timeout=600).returncode
        return status, json.loads((sdlc.folder / "report.json").read_text())["targets"]["hip-sim"]

    status, report = run("--sweep", "BLOCK_POINTS=256")
    assert status == 0, report
    assert report["conformance"]["heat"]["counters"]["streamed"]["streamed_bytes"] > 0
    assert not any(report["benchmarks"]["heat"]["sdlc"]["per_iteration"].values())
    assert [entry["workload"] for entry in report["sweeps"] if "seconds" in entry] == ["heat"]

    stored = folder / "cases" / "heat.pickle"
    case = pickle.loads(stored.read_bytes())
    case.inputs[1] += 1
    stored.write_bytes(pickle.dumps(case))
    status, report = run("--parts", "conformance")
    assert status == 1
    assert "default: u has" in report["conformance"]["heat"]["problems"][0]


@pytest.mark.parametrize("name", ["cg-small", "logistic", "heat"])
def test_the_peers_compute_alike(name):
    """NumPy and SciPy stand in for CuPy. Only CG has the same inputs on both sides."""
    jax = pytest.importorskip("jax")
    work = workloads(small=True)[name]
    with jax.enable_x64():
        forms = peers.eager_forms(np, pytest.importorskip("scipy.sparse"), lambda f: f, work) | {
            f"jax {key}": form for key, form in peers.jax_forms(jax, work).items()
        }
        results = [np.asarray(form(3)) for form in forms.values()]
    for result in results:
        assert result.shape == results[0].shape
        assert np.isfinite(result).all()
        if work.kernel == "cg":
            assert_allclose(result, results[0], rtol=1e-12)
