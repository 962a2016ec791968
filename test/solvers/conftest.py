"""Fixtures for the tests of the solver library."""

import pytest

PLACES = {
    "1-rank": {},
    "3-ranks": {"ranks": 3},
    "cuda-sim": {"target": "cuda-sim"},
    "hip-sim": {"target": "hip-sim"},
}


@pytest.fixture(params=list(PLACES))
def place(request, sdlc):
    """Keywords for `sdlc.run`, for each place where a solver must give the same answer."""
    if request.param.endswith("-sim") and not (sdlc.build / "lib" / f"libsdlc-{request.param}.so").exists():
        pytest.skip(f"the simulator {request.param} has not been built")
    return PLACES[request.param]
