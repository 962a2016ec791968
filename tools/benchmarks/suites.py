"""All the cases."""

from . import arrays, readers, solvers
from .case import Case


def cases(tiny: bool) -> list[Case]:
    return [case for suite in (solvers, arrays, readers) for case in suite.cases(tiny)]
