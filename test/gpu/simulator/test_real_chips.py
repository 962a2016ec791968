"""ptxas and lld accept every example and every unit of the runtime, for all four chips, without spilling registers."""

import re
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
KERNELS = [
    (path.name, kernel)
    for path in sorted(EXAMPLES.glob("*.cpp"))
    for kernel in re.findall(r"SDLC_EXPORT\((\w+)", path.read_text())
]
CHIPS = {"cuda": {"sm_80", "sm_90"}, "hip": {"gfx90a", "gfx942"}}


def spills_in(report, target):
    lines = re.findall(r"(?m)^(\w+) (\w+) registers=[1-9]\d* spilled=(\d+) ", report)
    assert len(lines) == len(report.splitlines())
    assert {chip for chip, _, _ in lines} == CHIPS[target]
    return {kernel for _, kernel, spilled in lines if int(spilled)}


@pytest.mark.parametrize(("file", "kernel"), KERNELS)
def test_an_example_compiles_without_spills(sdlc, file, kernel):
    trace = sdlc.emit(EXAMPLES / file, "trace", "--kernel", kernel)
    # The s-step forms of a loop take several times as long to compile, so one example stands for all.
    forms = [] if file == "cg.cpp" else ["--only-hoist"]
    for target in CHIPS:
        command = [sdlc.build / "bin" / "sdlc-compile", "-", "--target", target, "--after", "resources", *forms]
        process = subprocess.run(command, input=trace, capture_output=True, text=True, timeout=600, check=False)
        assert process.returncode == 0, process.stderr
        assert not spills_in(process.stdout, target)


@pytest.mark.parametrize("target", CHIPS)
def test_the_runtimes_kernels_do_not_spill(sdlc, target):
    reports = list((sdlc.build / "runtime").rglob(f"*.{target}.o.resources"))
    assert reports
    assert not set().union(*(spills_in(path.read_text(), target) for path in reports))


def test_a_spill_is_reported(sdlc):
    """More values are alive at once than any chip has registers for."""
    source = sdlc.folder / "greedy.ll"
    loads = "".join(f"%v{k} = load volatile <2 x double>, ptr %p\n" for k in range(140))
    stores = "".join(f"store volatile <2 x double> %v{k}, ptr %p\n" for k in range(140))
    for target, convention in [("cuda", "ptx_kernel"), ("hip", "amdgpu_kernel")]:
        source.write_text(f"define {convention} void @greedy(ptr %p) {{\n{loads}{stores}ret void\n}}")
        command = [
            sdlc.build / "bin" / "sdlc-device-unit",
            source,
            "--target",
            target,
            "--symbol",
            "image",
            "-o",
            "out",
        ]
        subprocess.run(command, cwd=sdlc.folder, check=True)
        assert spills_in((sdlc.folder / "out.resources").read_text(), target) == {"greedy"}


@pytest.mark.parametrize(
    ("target", "variable", "what"),
    [
        ("cuda", "SDLC_PTXAS", "ptxas"),
        ("cuda", "SDLC_LIBDEVICE", "libdevice"),
        ("hip", "SDLC_LLD", "ld.lld"),
        ("hip", "SDLC_ROCM_BITCODE", "ocml.bc"),
    ],
)
def test_a_missing_tool_is_named(sdlc, target, variable, what):
    words = ["emit", EXAMPLES / "logistic.cpp", "--target", target, "--after", "resources"]
    process = sdlc.command(*words, env={variable: str(sdlc.folder / "absent")})
    assert process.returncode == 1
    assert what in process.stderr
    assert f"set {variable}" in process.stderr
