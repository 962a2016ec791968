"""The suite of loops with no global dependence, each beside its own classical form."""

import functools
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np
import scipy.sparse

from . import matrices, sdlc_side, solvers
from .arrays import stencils
from .case import Array, Case, Form, Inputs, Timing
from .forms import loop
from .paths import EXAMPLES, KERNELS


class ClassicalLoop:
    def measure(self, case: Case, folder: Path) -> list[Timing]:
        plain = sdlc_side.measure(case, folder, ["--s-step", "off"])
        return [Timing("sdlc", "--s-step off", plain.seconds - plain.inspection_seconds)]


def powers(xp: ModuleType, matrix: Array, x: Array, steps: int) -> Array:
    return loop(xp, steps, lambda _, x: matrix @ x, x)


def _grid(rng: np.random.Generator, steps: int, *shape: int) -> Inputs:
    return {"u": rng.random(shape), "steps": steps}


def _band(rng: np.random.Generator, rows: int) -> Array:
    offsets = range(-4, 5)
    return scipy.sparse.diags_array([rng.uniform(0.5, 1.5, rows - abs(k)) for k in offsets], offsets=offsets)


def _five_point(rng: np.random.Generator, side: int) -> Array:
    offsets = [0, 1, side]
    upper = scipy.sparse.diags_array([rng.uniform(0.5, 1.5, side**2 - k) for k in offsets], offsets=offsets)
    return upper + upper.T


def _products(build: Callable[..., Array], rng: np.random.Generator, steps: int, size: int) -> Inputs:
    """The matrix is scaled so that its powers neither overflow nor vanish."""
    matrix = abs(build(rng, size))
    rows = matrix.shape[0]
    return {"A": matrices.canonical(matrix * (rows / matrix.sum())), "x": rng.random(rows), "steps": steps}


def cases(tiny: bool) -> list[Case]:
    steps = 5 if tiny else 60

    def case(name: str, source: Path, form: Form, generate: Callable[..., Inputs], *size: int, goal: float) -> Case:
        return Case(
            name=f"time-tiles/{name}",
            source=source,
            kernel=form.__name__,
            outputs=("x" if form is powers else "u",),
            generate=generate,
            size=(steps, *size),
            reference=form,
            peers=(ClassicalLoop(),),
            repeats=3,
            goal=goal,
            group="time tiles",
            iterations="steps",
        )

    def products(name: str, build: Callable[..., Array], size: int) -> Case:
        generate = functools.partial(_products, build)
        return case(name, KERNELS / "time_tiles.cpp", powers, generate, 17 if tiny else size, goal=2.0)

    plate, cube = ((13, 11), (7, 6, 5)) if tiny else ((5000, 4500), (256, 256, 256))
    return [
        case("heat", EXAMPLES / "heat.cpp", solvers.heat, _grid, *plate, goal=3.0),
        case("heat_3d", KERNELS / "stencils.cpp", stencils.heat_3d, _grid, *cube, goal=1.5),
        products("band", _band, 4000000),
        products("5-point", _five_point, 2500),
        products("7-point", matrices.seven_point, 160),
        products("mesh", functools.partial(matrices.mesh, shuffled=False), 1000000),
    ]
