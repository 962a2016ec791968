import pytest
from formats.files import assert_same

BOTH = ("float64/sparse", "float64/1")


def test_loose_file(files):
    text = "# title\n+1 qid:7 3:2.5 2:1e1 # note: x\n\n-1 QID:8\n 2.5\t4:-1#tight\r\n0 2:1 2:2"
    features, labels = files.read(files.put("data", text), *BOTH)
    assert_same(features, [[0, 10, 2.5, 0], [0, 0, 0, 0], [0, 0, 0, -1], [0, 3, 0, 0]])
    assert_same(labels, [1, -1, 2.5, 0])
    assert_same(files.read("data"), features)
    assert_same(files.read("data", "float64/1"), labels)


def test_options(files):
    files.put("d.libsvm", "1 1:5\n1 0:7\n")
    message = files.error("d.libsvm")
    assert "d.libsvm: line 2" in message
    assert "zero-based" in message
    assert_same(files.read("d.libsvm:zero-based"), [[0, 5], [7, 0]])
    assert_same(files.read("d.libsvm:zero-based:features=3"), [[0, 5, 0], [7, 0, 0]])
    assert "index 1 is past features = 1" in files.error("d.libsvm:zero-based:features=1")
    assert "no option 'header'" in files.error("d.libsvm:header=yes")


def test_several_labels(files):
    features, labels = files.read(files.put("d.svm", "2,0 1:5\n 2:6\n1 1:7\n"), "float64/2", "bool/2")
    assert_same(features, [[5, 0], [0, 6], [7, 0]])
    assert_same(labels, [[1, 0, 1], [0, 0, 0], [0, 1, 0]])
    assert "line 1: the sample has the labels '2,0'" in files.error("d.svm", *BOTH)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cat 1:1", "'cat' is not a number"),
        ("1 1:", "no value follows '1:'"),
        ("1 1:2x", "'2x' is not a number"),
        ("1 7", "expected INDEX:VALUE, but found '7'"),
        ("1 -2:1", "expected INDEX:VALUE"),
        ("1 3000000000:1", "the feature index 3000000000 is past the limit"),
    ],
)
def test_mistakes(files, line, message):
    assert f"line 2: {message}" in files.error(files.put("d.txt", f"1 1:1\n{line}\n"), *BOTH)


def test_line_longer_than_a_chunk(files):
    line = "1 " + " ".join(f"{k}:{k}" for k in range(1, 100_001)) + "\n"
    assert_same(files.read(files.put("d", line * 3), "int32/2"), [list(range(1, 100_001))] * 3)
