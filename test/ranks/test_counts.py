"""What one iteration of each classical loop communicates."""

import pytest
from ranks.test_examples import labelled, plate, run, system

COUNTS = ("allreduces", "exchanges", "collectives")


@pytest.mark.parametrize("ranks", [3, 4])
@pytest.mark.parametrize(
    ("case", "inputs", "iterations", "expected"),
    [
        ("cg", system(9, 11, tol=0.0), "maxit", (2, 1, 3)),
        ("logistic", labelled(101, 5), "steps", (1, 0, 1)),
        ("heat", plate(13, 29), "steps", (0, 1, 1)),
    ],
    ids=["cg", "logistic", "heat"],
)
def test_collectives_of_an_iteration(sdlc, ranks, case, inputs, iterations, expected):
    short, long = (
        run(sdlc, case, {**inputs, iterations: count}, ranks=ranks, options=["--s-step", "off"]).stats
        for count in (2, 12)
    )
    assert tuple((long[key] - short[key]) / 10 for key in COUNTS) == expected
