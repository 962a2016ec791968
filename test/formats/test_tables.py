import gzip
import resource

import numpy as np
import pandas as pd
import pytest
from formats.files import assert_same

MATRIX = [[1.5, -2], [3, 4000.25]]

SPELLINGS = {
    "plain": "1.5,-2\n3,4000.25\n",
    "header": "a,b\n1.5,-2\n3,4000.25",
    "byte-order mark": "\ufeff1.5,-2\r\n3,4000.25\r\n",
    "quoted": '"a, ""x""","b"\n"1.5","-2"\n"3"," 4000.25"\n',
    "semicolons": "a;b\n1,5;-2\n3;4000,25\n",
    "semicolons without header": "1,5;-2\n3;4000,25\n",
    "quoted decimal commas": '"1,5",-2\n3,"4000,25"\n',
    "tabs": "a b\tc\n1.5\t-2\n3\t4000.25\n",
    "blanks": "  1.5   -2\n  3.0   4000.25  \n",
    "padded": "a , b\n 1.5 , -2 \n\n3,\t4000.25\n",
    "comments": "# made today\n# a,b\n1.5,-2\n# half way\n3,4000.25\n",
    "excel": "sep=;\nResults;\n;\na;b\n1,5;\u22122\n3;4,00025E+03\n;\n",
    "title": "Results of the survey\n\na,b\n1.5,-2\n3,4000.25\n",
    "title without header": "Results\n1.5,-2\n3,4000.25\n",
    "title with a number": "Survey\n2024,\na,b\n1.5,-2\n3,4000.25\n",
    "trailing delimiter": "a,b,\n1.5,-2,\n3,4000.25,\n",
    "pandas row labels": ",0,1\n0,1.5,-2\n1,3,4000.25\n",
    "R row labels": '"","a","b"\n"x",1.5,-2\n"y",3,4000.25\n',
    "R table": '"a" "b"\n"1" 1.5 -2\n"2" 3 4000.25\n',
    "labelled rows under years": ",2019,2020\nx,1.5,-2\ny,3,4000.25\n",
    "tight comment": "a,b\n#first\n1.5,-2\n#second\n+3,4000.25\n",
    "spacer column": "a,,b\n1.5,,-2\n,,\n3,,4000.25\n",
    "utf-16": "a\tb\r\n1.5\t-2\r\n3\t4000.25\r\n".encode("utf-16"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(files, spelling):
    assert_same(files.read(files.put("t.csv", SPELLINGS[spelling])), MATRIX)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("weight in kg\n1\n2\n", "", [1.0, 2]),
        ("1,2,3\n", "", [1.0, 2, 3]),
        ("Title\n\nx\n1\n2\n", "", [1, 2]),
        ("Survey,2024\na,b,c\n1,2,3\n", "", [1, 2, 3]),
        ("0,1,2\n0.5,1e-05,2.5\n", "", [0.5, 1e-5, 2.5]),
        ("0,1\n0.5,2.0\n", "", [0.5, 2]),
        ("0\n0.5\n", "", [0, 0.5]),
        ("0,1,2,3,4,5,6,7\n8,9,10,11,12,13,14,15\n", ":1", [1, 9]),
        ("x;y\n1.200;1\n3.400;2\n", ":x", [1.2, 3.4]),
        ("x\n1,5\n2,5\n", ":decimal=comma", [1.5, 2.5]),
        ("x\nNA\n2\n", ":missing=nan", [np.nan, 2]),
        ("x,y\n,1\n2,3\n", ":x:missing=-1", [-1, 2]),
        ("x\nTRUE\nfalse\n", "", [True, False]),
        ("(1+2j)\n-3e-1j\n4\n", "", [1 + 2j, -0.3j, 4]),
        ("1e3\n9007199254740993.0\n", "", [1000, 9007199254740993]),
        ("2019\n5\n", ":header=yes", [5]),
        ("7 rows follow\n5\n", ":skip=1", [5]),
        (",x\nann,1.5\nbob,2\n", "", [1.5, 2]),
        ('x\n""\n1\n""\n', ":missing=nan", [np.nan, 1, np.nan]),
        ("x,y\n,\n1,2\n", ":x:missing=7", [7, 1]),
        ("Weight,y\n1,2\n", ":weight", [1]),
        ("k,x\na,1\nb,2\nTotal,3\n", ":x:totals=skip", [1, 2]),
        ("k,x\na,1\nb,2\nTotal,3\n", ":x:totals=keep", [1, 2, 3]),
        ("k,x\nTotal,1\nb,2\nTotal,3\n", ":x", [1, 2, 3]),
        ("x;y\n" + "1;2\n" * 99 + "1,5;2\n", ":x", [1] * 99 + [1.5]),
        ("x;y\n" + "1;2\n" * 99 + "1.5;2\n", ":x", [1] * 99 + [1.5]),
        ("nan\n-Inf\n+infinity\nTrue\n", "", [np.nan, -np.inf, np.inf, 1]),
        ("id,2019\n7,5\n", ":id", [7]),
    ],
)
def test_vectors(files, text, options, expected):
    expected = np.array(expected)
    assert_same(files.read(f"{files.put('t.csv', text)}{options}", f"{expected.dtype}/1"), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3\n", "line 2: the row has 1 cell(s), but the first row has 2"),
        ("1,2\n3,4\n5,6,7\n", "line 3: the row has 3 cell(s)"),
        ("1\n2,3\n4,5\n", "line 2: the row has 2 cell(s)"),
        ("a,b,c\n1,2\n", "line 2: the row has 2 cells, but the header above it has 3"),
        ("x\n1,5\n2,5\n", "decimal=comma"),
        ("a,b\n1,\n2,3\n", "line 2: column 'b' has no value"),
        ("a,b\n1,2\n#N/A,3\n", "line 3: column 'a' has no value"),
        ("a,b\nx,1\ny,2\n", "line 2: column 'a': 'x' is not a number; correct it, or leave the column out"),
        ("a,b\nx,y\n1,2\n", "line 2: 'x,y' holds no number; correct it, or if it gives names or units, add :skip=1"),
        ("My table\n\n1 2 3\n", "the header above it has 2; if that is a title, add :skip=2"),
        ("0,1,2,3,4,5,6,7\n0,0,9,0,0,0,3,0\n", "may be a header or data"),
        ("0\n" + "0.5\n" * 9, "may be a header or data"),
        ("x;y\n950;1\n1.200;2\n", "line 3: a point in a number may be"),
        ("a,b\n1,2\nTotal,2\n", "line 3: column 'a': 'Total' is not a number; add :totals=skip"),
        ("1 2 3 4\n5 6 7 \t\n", "line 2: the row has 3 cell(s)"),
        ("1\t2\t3\t4\n5\t\t7\t8\n", "line 2: column 1 has no value"),
        ("1,2x\n3,4\n", "line 1: '1,2x' may be a header or data"),
        ("0,1\n0.5,0.25\n", "may be a header or data"),
        ("a;b\n1,5;1.234\n", "line 2: column 'b': '1.234' is not a number with ','"),
        ('a,b\n"1,234",5\n', "line 2: a comma in a number may be"),
        ('1,2\n3,"4\n', "line 2: the quote"),
        ("a,b\n", "a header without rows"),
        ("#DIV/0!,2\n3,4\n", "line 1: '#DIV/0!,2' may be a header or data"),
        ("1,2\n#VALUE!\n", "line 2: column 0: '#VALUE!' is not a number"),
        ('x\n""\n1\n', "line 2: column 'x' has no value"),
        ("1,,3\n4,,6\n", "line 1: column 1 has no value"),
        ("land,2019,2020\nx,1,2\n", "may be a header or data"),
        ('a,b\n1.5,"4,000.25"\n', "line 2: column 'b': '4,000.25' is not a number; if it has thousands separators"),
        ("1,2\n3,1e999\n", "float64 cannot hold the value '1e999'"),
        ("hello\nworld\n", "hold no numbers"),
    ],
)
def test_mistakes(files, text, message):
    assert message in files.error(files.put("t.csv", text))


def test_total_row_is_not_read_silently(files):
    files.put("t.csv", "k,x\na,1\nb,2\nTotal,3\n\n")
    assert "totals=skip" in files.error("t.csv:x")


def test_stray_quote_does_not_swallow_rows(files):
    files.put("t.csv", 'k,x\nw,1\n"a,2\nb,3\n"c",4\n')
    assert "line 3: the quote" in files.error("t.csv:x")


def test_fraction_for_an_integer(files):
    assert "int64 cannot hold the value '1.05'" in files.error(files.put("t.csv", "1.0,1.05"), "int64/1")


def test_times_are_not_libsvm_pairs(files):
    files.put("log.txt", "day time x\n2024-01-01 12:30:00 1.5\n")
    assert_same(files.read("log.txt:x"), [[1.5]])


def test_selections(files):
    files.put("t.csv", 'name,a,b,c,y\n"p,\nq",1,2,3,4\nr,5,6,7,8\n')
    assert_same(files.read("t.csv:c,a,a"), [[3, 1, 1], [7, 5, 5]])
    assert_same(files.read("t.csv:b.."), [[2, 3, 4], [6, 7, 8]])
    assert_same(files.read("t.csv:1..2"), [[1, 2], [5, 6]])
    features, labels = files.read("t.csv:-name,-y:y", "float32/2", "int64/1")
    assert_same(features, [[1, 2, 3], [5, 6, 7]])
    assert_same(labels, [4, 8])
    assert "no column 'z'; its columns are 0 to 4, and their names: 'name', 'a'" in files.error("t.csv:z")
    assert "one selection for each" in files.error("t.csv", "float64/2", "float64/1")


def test_runs_of_columns(files):
    matrix = np.arange(100, 100 + 40 * 12).reshape(40, 12)
    np.savetxt(files.folder / "t.csv", matrix, "%d", ", ")
    first, second = files.read("t.csv:6..11,0..2:3..7", "float32/2", "int64/2")
    assert_same(first, matrix[:, [6, 7, 8, 9, 10, 11, 0, 1, 2]])
    assert_same(second, matrix[:, 3:8])


def test_many_chunks_with_quoted_line_ends(files):
    matrix = np.random.default_rng(0).standard_normal((30_011, 2))
    frame = pd.DataFrame(matrix, columns=["a", "b"]).assign(note='one\n1,2,"x"\nthree')
    frame.to_csv(files.folder / "t.csv.gz", compression={"method": "gzip", "compresslevel": 1})
    assert_same(files.read("t.csv.gz:-note"), matrix)


def test_table_larger_than_memory(files, sdlc):
    if sdlc.is_sanitized:
        pytest.skip("the sanitizer needs more address space")
    files.put("t.csv.gz", gzip.compress(b"1,2,3,4\n" * 100_000) * 200)
    limit = 500 << 20
    message = files.error(
        "t.csv.gz:0:1..",
        "float64/1",
        "complex128/2",
        threads=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
    )
    assert message.startswith("t.csv.gz: out of memory")


def test_rows_longer_than_a_chunk(files):
    matrix = np.random.default_rng(0).standard_normal((3, 30_000))
    pd.DataFrame(matrix).add_prefix("a_rather_long_name_").to_csv(files.folder / "t.csv", index=False)
    assert_same(files.read("t.csv"), matrix)
