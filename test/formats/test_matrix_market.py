import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from formats.files import assert_same

CLEAN = "%%MatrixMarket matrix coordinate real general\n% note\n2 3 3\n1 1 1.5\n2 3 -2\n1 2 4e1\n"
MATRIX = [[1.5, 40, 0], [0, 0, -2]]


def mtx(banner, body):
    return f"%%MatrixMarket matrix {banner}\n" + body.replace("|", "\n") + "\n"


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/m.mtx", data)
    return buffer.getvalue()


SPELLINGS = {
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "indented": CLEAN.replace("\n", "\n   "),
    "tabs": CLEAN.replace(" ", "\t"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.upper(),
    "no last newline": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip members": gzip.compress(CLEAN[:60].encode()) + gzip.compress(CLEAN[60:].encode()) + gzip.compress(b""),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(files, spelling):
    assert_same(files.read(files.put("m", SPELLINGS[spelling]), "float64/sparse"), MATRIX)


def test_pipe(files):
    assert_same(files.read("/dev/stdin", input=CLEAN), MATRIX)


@pytest.mark.parametrize("kind", ["2", "sparse"])
@pytest.mark.parametrize(
    ("banner", "body", "expected"),
    [
        ("coordinate real symmetric", "2 2 2|1 1 4|2 1 3", [[4.0, 3], [3, 0]]),
        ("coordinate real symmetric", "2 2 1|1 2 3", [[0.0, 3], [3, 0]]),
        ("coordinate real skew-symmetric", "2 2 1|2 1 3", [[0.0, -3], [3, 0]]),
        ("coordinate complex hermitian", "2 2 1|2 1 3 1", [[0, 3 - 1j], [3 + 1j, 0]]),
        ("coordinate real general", "1 2 3|1 1 2|1 2 7|1 1 3", [[5.0, 7]]),
        ("coordinate pattern general", "2 2 2|1 2|2 1", [[0.0, 1], [1, 0]]),
        ("coordinate real general", "1 2 2|1 1 1.5D+02|1 2 +2d-1", [[150, 0.2]]),
        ("coordinate integer general", "1 1 1|1 1 9007199254740993", [[9007199254740993]]),
        ("coordinate real general", "0 3 0", np.zeros((0, 3))),
        ("array real general", "2 3|1|2|3|4|5|6", [[1.0, 3, 5], [2, 4, 6]]),
        ("array real symmetric", "2 2|1|2|3", [[1.0, 2], [2, 3]]),
        ("array integer skew-symmetric", "3 3|1|2|3", [[0, -1, -2], [1, 0, -3], [2, 3, 0]]),
    ],
)
def test_meanings(files, banner, body, expected, kind):
    expected = np.array(expected)
    assert_same(files.read(files.put("m.mtx", mtx(banner, body)), f"{expected.dtype}/{kind}"), expected)


@pytest.mark.parametrize(
    ("banner", "body", "message"),
    [
        ("coordinate real general", "2 2 2|1 1 1", "line 3: the file ends after 1 entries, but the header gives 2"),
        ("coordinate real general", "2 2 1|1 1 1||2 2 1", "line 5: there are more entries than the 1"),
        ("coordinate real general", "2 2 1|0 1 1", "line 3: the row index 0 is outside 1 to 2"),
        ("coordinate real general", "2 2 1|1 3 1", "line 3: the column index 3 is outside 1 to 2"),
        ("coordinate real general", "2 2 1|1 1", "line 3: a number is missing"),
        ("coordinate real general", "2 2 1|1 1 1,5", "line 3: '1,5' is not a number"),
        ("coordinate real general", "2 2 1|1 1 1 2", "line 3: '2' follows a complete entry"),
        ("coordinate real general", "2 2 1|1 1 1e999", "line 3: float64 cannot hold the value '1e999'"),
        ("coordinate real general", "2000000000 9 1000000000000|1 1 1", "line 3: the file ends after 1 entries"),
        ("coordinate real general", "2000000000 9 1|1 1 1", "its 2000000000 rows would take 15258 MiB"),
        ("array real general", "100 10000000000" + "|1" * 600_000, "line 600002: the file ends after 600000 entries"),
        ("array real general", "1000000 1000000|1", "line 3: the file ends after 1 entries"),
        ("coordinate real general", "1 3000000000 0", "line 2: its shape is 1 x 3000000000"),
        ("coordinate complex general", "1 1 1|1 1 1 0", "the values are complex, but float64 is wanted"),
        ("coordinate real symmetric", "2 3 0", "line 2: a 2 x 3 matrix is not square"),
        ("coordinate real symmetric", "2 2 2|1 2 5|2 1 5", "it stores entries in both triangles"),
        ("coordinate real diagonal", "2 2 0", "line 1: the banner has 'diagonal'"),
    ],
    ids=lambda text: text[:40],
)
def test_mistakes(files, banner, body, message):
    assert f"m.mtx: {message}" in files.error(files.put("m.mtx", mtx(banner, body)))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_damaged_compression(files, compress):
    data = compress(CLEAN.encode())
    assert "cut short" in files.error(files.put("m.mtx.gz", data[:-5]))


def test_gzip_checksum(files):
    data = gzip.compress(CLEAN.encode(), compresslevel=0).replace(b"1.5", b"2.5")
    assert "damaged" in files.error(files.put("m.mtx.gz", data))


def test_row_or_column_as_vector(files):
    assert_same(files.read(files.put("c.mtx", mtx("array real general", "2 1|5|6")), "int32/1"), [5, 6])
    assert_same(files.read(files.put("r.mtx", mtx("coordinate real general", "1 3 1|1 2 7")), "float32/1"), [0, 7, 0])
    assert "a matrix of shape 2 x 3, but a vector is wanted" in files.error(files.put("m.mtx", CLEAN), "float64/1")


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("threads", [1, 3])
def test_many_chunks_in_any_order(files, symmetry, threads):
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(0, 5003, (2, 1_200_000))
    matrix = scipy.sparse.coo_array((rng.integers(1, 99, rows.size), (rows, columns)))
    scipy.io.mmwrite(files.folder / "m.mtx", matrix, symmetry=symmetry)
    assert_same(files.read("m.mtx", "int64/sparse", threads=threads), scipy.io.mmread(files.folder / "m.mtx").tocsr())


def test_first_mistake_in_a_long_file_is_named(files):
    lines = ["1 1 0.5"] * 200_000
    lines[123_456] = lines[170_000] = "1 1 x"
    text = mtx("coordinate real general", "|".join(["1 1 200000", *lines])).replace("\n", "\r\n")
    assert "line 123459: 'x' is not a number" in files.error(files.put("m.mtx", text))


def test_large_array(files):
    matrix = np.random.default_rng(0).standard_normal((1009, 131))
    scipy.io.mmwrite(files.folder / "m.mtx", matrix)
    assert_same(files.read("m.mtx"), matrix)
