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
from gpu_check.__main__ import judge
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


CALLER = """
#include "heat.h"
#include "caller.h"
int main(void) {
  double grid[3][3] = {{0, 4, 0}, {4, 0, 4}, {0, 8, 0}};
  int64_t shape[] = {3, 3};
  DLTensor u = doubles(grid, 2, shape);
  DLManagedTensor there = {{NULL, {kDLCUDA, 0}}}, back = {0};
  sdlc_gpu_counters counters = {sizeof counters};
  CHECK(sdlc_context_create(NULL, &context) == SDLC_OK && sdlc_set_stream(context, NULL) == SDLC_OK);
  CHECK(sdlc_run_heat(context, &u, 1, &there) == SDLC_OK);
  CHECK(sdlc_run_heat(context, &there.dl_tensor, 1, &back) == SDLC_OK);
  CHECK(sdlc_last_gpu_counters(context, &counters) == SDLC_OK && counters.input_bytes == 0);
  sdlc_context_destroy(context);
  CHECK(((double *)back.dl_tensor.data)[4] == 5);
  there.deleter(&there);
  back.deleter(&back);
}
"""


def test_c_callers_link_either_library(sdlc):
    built = sdlc.command("build", sdlc.root / "examples" / "heat.cpp", "--target", "cuda-sim")
    assert built.returncode == 0, built.stderr
    (sdlc.folder / "main.c").write_text(CALLER)
    for library in (["out/libheat.a", "-lstdc++", "-lgomp", "-lm"], ["-Lout", "-lheat", "-Wl,-rpath,$ORIGIN/out"]):
        command = [*sdlc.c_compiler, "main.c", "-Iout", "-I", sdlc.root / "test" / "driver", *library]
        subprocess.run(command, cwd=sdlc.folder, check=True)
        subprocess.run([sdlc.folder / "a.out"], check=True, timeout=60)


def test_goals_are_judged_against_the_fastest_form_on_a_gpu():
    entry = {
        "sdlc": {"seconds": 2.0},
        "cupy": {"on_gpu": True, "forms": {"loop": {"seconds": 9.0}, "own": {"seconds": 3.0}, "old": {"error": ""}}},
        "jax": {"on_gpu": False, "forms": {"loop": {"seconds": 1.0}}},
    }
    work = workloads(small=False)["cg-million"]
    judge(entry, work, work.least_bytes)
    assert (entry["speed_up"], entry["of_copy_bandwidth"], entry["goal"]["met"]) == (1.5, 0.5, False)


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
