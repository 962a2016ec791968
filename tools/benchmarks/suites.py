"""All the cases."""

from . import arrays, rank_memory, readers, solvers, time_tiles
from .case import Case


def cases(tiny: bool) -> list[Case]:
    return [case for suite in (solvers, arrays, time_tiles, readers, rank_memory) for case in suite.cases(tiny)]
