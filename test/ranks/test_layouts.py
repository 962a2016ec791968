"""The planner's choices and the user's reach the ranks. test/planner covers the choices themselves."""

import pytest
from ranks.test_examples import EXAMPLES, assert_same, labelled, plate, run


@pytest.mark.parametrize(
    ("shape", "blocks"), [((100_000, 10), [4, 1]), ((10, 100_000), [1, 4]), ((20, 5), [1, 1])], ids=str
)
def test_the_shape_decides(sdlc, shape, blocks):
    inputs = {**labelled(*shape), "rate": 1e-6}
    process = run(sdlc, "logistic", inputs, ranks=4, split=None)
    assert process.stats["layouts"] == {"X": blocks, "y": blocks[:1]}
    assert_same(process.outputs, run(sdlc, "logistic", inputs).outputs, "on 4 ranks")


def test_split_forces_a_layout(sdlc):
    inputs = plate(13, 29)
    expected = run(sdlc, "heat", inputs, target="interp").outputs
    for splits, blocks in [(["u:1"], [1, 6]), (["u:0", "u:1"], [2, 3]), (["u:none", "all"], [1, 1])]:
        process = run(sdlc, "heat", inputs, ranks=6, split=None, options=[f"--split={split}" for split in splits])
        assert process.stats["layouts"] == {"u": blocks}
        assert_same(process.outputs, expected, f"with {splits}")


def test_a_contradiction_is_one_message(sdlc):
    message = sdlc.fail(EXAMPLES / "logistic.cpp", labelled(9, 4), ranks=2, split="X:1", options=["--split", "y:0"])
    assert message.count("no layout does all of this") == 1


def test_the_machine_file_reaches_the_planner(sdlc):
    inputs = {**labelled(10_000, 20), "steps": 50}
    (sdlc.folder / "slow.toml").write_text("version = 1\nlink.within_node.latency_us = 10000\n")
    for options, blocks in [([], [2, 1]), (["--machine", "slow.toml"], [1, 1])]:
        assert run(sdlc, "logistic", inputs, ranks=2, split=None, options=options).stats["layouts"]["X"] == blocks
