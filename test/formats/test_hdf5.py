import gzip
import shutil

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from formats.files import assert_same

COUNTS = scipy.sparse.csc_array(np.arange(12).reshape(4, 3) % 5)
GENES = ["A", "B", "A", "A-1"]


def put_sparse(group, matrix, **keywords):
    for name in ["data", "indices", "indptr"]:
        group.create_dataset(name, data=getattr(matrix, name), **keywords)


def put_h5ad(path, matrix):
    with h5py.File(path, "w") as file:
        group = file.create_group("X")
        put_sparse(group, matrix, compression="lzf")
        group.attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": matrix.shape})
        file.create_group("obs")
        file["var/symbol"] = GENES
        file["var"].attrs["_index"] = "symbol"
    return path


@pytest.mark.parametrize("dtype", ["i1", ">i2", "u4", "u8", "f2", ">f4", "f8", "?", "c8", "c16"])
def test_dtypes(files, dtype):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype)
    with h5py.File(files.folder / "d.h5", "w") as file:
        file["deep/er/a"] = array
    assert_same(files.read("d.h5:/deep/er/a", "complex128/3"), array)


@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
def test_several_blocks(files, compression):
    array = np.arange(3001 * 401, dtype=np.int32).reshape(3001, 401) % 1000
    with h5py.File(files.folder / "d.h5", "w") as file:
        file.create_dataset("a", data=array, compression=compression, shuffle=compression is not None)
    assert_same(files.read("d.h5"), array)
    assert_same(files.read("d.h5:a", "int32/2"), array)


def test_choices_and_mistakes(files):
    with h5py.File(files.folder / "d.h5", "w") as file:
        file.update({"g/half": 0.5, "g/none": np.zeros((0, 2)), "text": "words"})
        file.create_dataset("g/vast", (10**6, 10**6), "f8", chunks=True)
    half, none = files.read("d.h5:/g/half:/g/none", "float64/0", "float64/2")
    assert_same(half, 0.5)
    assert none.shape == (0, 2)
    assert "int64 cannot hold the value 0.5" in files.error("d.h5:/g/half", "int64/0")
    assert "it holds 'g', 'text'; choose one" in files.error("d.h5")
    assert "it has no '/g/x/y'; '/g/' holds 'half', 'none', 'vast'" in files.error("d.h5:/g/x/y")
    assert "out of memory" in files.error("d.h5:/g/vast")
    assert "it is a group" in files.error("d.h5:/g")
    assert "text, not numbers" in files.error("d.h5:/text")
    message = files.error(files.put("cut.h5", (files.folder / "d.h5").read_bytes()[:1000]))
    assert "truncated file" in message
    assert message.count("\n") == 1


@pytest.mark.parametrize("form", ["csr", "csc"])
def test_h5ad(files, form):
    matrix = COUNTS.T.asformat(form)
    assert_same(files.read(put_h5ad(files.folder / "d.h5ad", matrix), "float32/sparse"), matrix)
    assert_same(files.read("d.h5ad:genes=A-2,B"), matrix[:, [2, 1]])


def test_compressed_h5ad(files):
    whole = put_h5ad(files.folder / "d.h5ad", COUNTS.T).read_bytes()
    scratch = files.folder / "scratch"
    scratch.mkdir()
    assert_same(files.read(files.put("d.h5ad.gz", gzip.compress(whole)), env={"TMPDIR": scratch}), COUNTS.T)
    assert not list(scratch.iterdir())


def test_h5ad_unsorted(files):
    matrix = scipy.sparse.csr_array(([1.0, 2, 3], [3, 0, 1], [0, 3]), shape=(1, 4))
    assert_same(files.read(put_h5ad(files.folder / "d.h5ad", matrix), "float64/sparse"), [[2, 3, 0, 1]])


def test_h5ad_overflowed_offsets(files):
    with h5py.File(put_h5ad(files.folder / "d.h5ad", COUNTS.T), "r+") as file:
        file["X/indptr"][2:] = [-(2**31) + 5, -(2**31) + 9]
    assert "overflowed 32 bits" in files.error("d.h5ad")


@pytest.mark.parametrize(("name", "genes"), [("matrix", "features/name"), ("hg19", "gene_names")])
def test_tenx_hdf5(files, name, genes):
    with h5py.File(files.folder / "d.h5", "w") as file:
        group = file.create_group(name)
        put_sparse(group, COUNTS)
        group.update({"shape": COUNTS.shape, "barcodes": np.array(list("xyz"), "S"), genes: np.array(GENES, "S")})
    assert_same(files.read("d.h5", "float64/sparse"), COUNTS)
    assert_same(files.read("d.h5:genes=A,A-1,A-2:transpose"), COUNTS[[0, 3, 2]].T)


@pytest.mark.parametrize(("inner", "genes", "suffix"), [("", "features", ".gz"), ("hg19", "genes", "")])
def test_tenx_folder(files, inner, genes, suffix):
    folder = files.folder / "sample" / inner
    folder.mkdir(parents=True)
    opener = gzip.open if suffix else open
    with opener(folder / f"matrix.mtx{suffix}", "wb") as file:
        scipy.io.mmwrite(file, COUNTS)
    with opener(folder / f"{genes}.tsv{suffix}", "wt") as file:
        file.writelines(f"ID{k}\t{gene}\n" for k, gene in enumerate(GENES))
    assert_same(files.read("sample", "int32/sparse"), COUNTS)
    assert_same(files.read("sample:genes=A-2", "float64/1"), COUNTS.toarray()[2])
    assert "no gene 'C'" in files.error("sample:genes=C")
    assert "it is a tar archive" in files.error(shutil.make_archive(files.folder / "packed", "gztar", folder))
    (folder / "barcodes.tsv").write_text("x\ny\n")
    assert "barcodes.tsv: it has 2 names, but the matrix needs 3" in files.error("sample")
