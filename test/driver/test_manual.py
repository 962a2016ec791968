"""The programs in docs/c-interface.md work as printed."""

import re
import shutil
import subprocess
import sys

import pytest


def listing(sdlc, language):
    manual = (sdlc.root / "docs" / "c-interface.md").read_text()
    return re.search(f"```{language}\n(.*?)```", manual, re.DOTALL)[1]


def output_of(sdlc, *words):
    process = subprocess.run(words, cwd=sdlc.folder, capture_output=True, text=True, timeout=300, check=False)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture
def project(sdlc):
    if sdlc.is_sanitized:
        pytest.skip("the manual's programs do not load the sanitizers' runtime")
    shutil.copy(sdlc.root / "examples" / "heat.cpp", sdlc.folder)
    (sdlc.folder / "main.c").write_text(listing(sdlc, "c"))
    return sdlc


def test_c_and_python(project):
    output_of(project, project.tool, "build", "heat.cpp", "-o", "out")
    assert output_of(project, "sh", "-c", listing(project, "sh").rstrip() + " && ./a.out") == "5\n"
    assert output_of(project, sys.executable, "-c", listing(project, "python")) == "5\n"


def test_cmake_follows_included_headers(project):
    source, header = project.folder / "heat.cpp", project.folder / "my weight.h"
    source.write_text(f'#include "{header.name}"\n' + source.read_text().replace("0.25", "WEIGHT"))
    preamble = "cmake_minimum_required(VERSION 3.25)\nproject(simulation C)\n"
    (project.folder / "CMakeLists.txt").write_text(preamble + listing(project, "cmake"))
    output_of(project, "cmake", "-GNinja", "-Bb", f"-DSDLC_CHECKOUT={project.root}", f"-DSDLC_PROGRAM={project.tool}")
    for weight, centre in [(0.25, "5\n"), (0.5, "10\n")]:
        header.write_text(f"#define WEIGHT {weight}\n")
        output_of(project, "ninja", "-C", "b")
        assert output_of(project, "b/simulation") == centre
    assert "no work to do" in output_of(project, "ninja", "-C", "b")
