"""Generated kernels and the real runtime give wrong results on a simulator as soon as some waiting is left out."""

import itertools

import numpy as np
import pytest

# Each step needs a sum of all elements, and elements that another block wrote.
SOURCE = """
auto smooth(Vector<double> u, Index steps) {
  for (auto i : range(steps))
    u = roll(u, 300) + 0.5 * u + 1e-4 * sum(u);
  return u;
}
SDLC_EXPORT(smooth, inputs("u", "steps"), outputs("u"));
"""
STEPS = 8
START = np.random.default_rng(0).uniform(1, 2, 3000)


@pytest.fixture(params=["cuda-sim", "hip-sim"])
def agrees(request, sdlc):
    expected = START
    for _ in range(STEPS):
        expected = np.roll(expected, 300) + 0.5 * expected + 1e-4 * expected.sum()

    def run(omit="", seed=1):
        env = {"SDLC_GRAIN": "1", "SDLC_SIM_OMIT": omit, "SDLC_SIM_SEED": str(seed)}
        process = sdlc.attempt(SOURCE, {"u": START, "steps": STEPS}, target=request.param, env=env)
        return process.returncode == 0 and np.allclose(process.outputs["u"], expected, rtol=1e-12, atol=0)

    assert run()
    return run


def test_the_order_of_threads_and_streams_does_not_matter(agrees):
    assert all(agrees(seed=seed) for seed in range(2, 6))


@pytest.mark.parametrize("omit", ["grid", "barrier:1", "synchronize:1", "event"])
def test_an_omission_shows(agrees, omit):
    assert not agrees(omit)


def test_block_barriers_show_one_by_one(agrees):
    """Each of three sums, and each of two barriers of the grid, has one that it cannot do without. The rest repeat a
    barrier just before or after them in this kernel."""
    noticed = (k for k in range(1, 20) if not all(agrees(f"barrier:{k}", seed) for seed in (1, 3, 5)))
    assert len(list(itertools.islice(noticed, 5))) == 5


def test_a_bad_setting_is_named(sdlc):
    inputs = {"u": START, "steps": 1}
    message = sdlc.fail(SOURCE, inputs, target="cuda-sim", env={"SDLC_SIM_SEED": "many"})
    assert "SDLC_SIM_SEED needs a whole number" in message
