"""The suite of array programs. Each module here has its kernels in the file of the same name under kernels/."""

from ..case import Case
from ..paths import KERNELS
from ..python_peers import EagerPeer, JaxPeer
from . import algebra, pairwise, pointwise, sparse, statistics, stencils

FAMILIES = {
    "stencils": stencils.PROGRAMS,
    "statistics": statistics.PROGRAMS,
    "algebra": algebra.PROGRAMS,
    "pointwise": pointwise.PROGRAMS,
    "pairwise": pairwise.PROGRAMS,
    "sparse": sparse.PROGRAMS,
}
REPEATS = {"tiny": 2, "small": 100, "large": 5}


def cases(tiny: bool) -> list[Case]:
    return [
        Case(
            name=f"arrays/{program.form.__name__}/{size}",
            source=KERNELS / f"{family}.cpp",
            kernel=program.form.__name__,
            outputs=program.outputs,
            generate=program.generate,
            size=getattr(program, size),
            reference=program.form,
            peers=(EagerPeer(program.numpy or (program.form,)), JaxPeer(program.jax or (program.form,))),
            repeats=REPEATS[size],
            goal=0.9,
            group="array programs",
            tolerance=program.tolerance,
        )
        for family, programs in FAMILIES.items()
        for program in programs
        for size in (["tiny"] if tiny else ["small", "large"])
    ]
