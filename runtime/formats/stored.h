#pragma once

// What .npz and HDF5 files hold, found but not yet read.

#include "runtime/formats/box.h"
#include "runtime/formats/csr.h"
#include "runtime/formats/single_cell.h"

#include <functional>

namespace sdlc::formats {

struct StoredArray {
  Storage readAll() const { return read(Box::whole(shape)); }
  /// Of a vector, a row or a column.
  Storage readRange(int64_t begin, int64_t end) const;
  int64_t size() const { return countOf(shape); }

  std::vector<int64_t> shape;
  std::function<Storage(const Box &)> read; ///< In row-major order.
  bool columnMajor = false;                 ///< In the file.
  bool holdsFloat32 = false;                ///< In the file.
};

/// A sparse matrix as the arrays that SciPy keeps, under its names for them.
struct StoredMatrix {
  enum class Format { Csr, Csc, Bsr, Coo, Dia };

  /// Of the entries [begin, end), out of `entries`, in COO format. The values are left empty.
  Triplets readCoordinates(int64_t entries, int64_t begin, int64_t end) const;
  /// The entries of a box of the DIA format's data, which has all the diagonals.
  Triplets readDiagonals(const StoredArray &data, const Box &box) const;
  /// Fails unless the DIA format's data is a matrix, with a row for each diagonal.
  void checkDiagonals(const StoredArray &data) const;
  /// Fails unless the BSR format's data fits, and returns how many rows of blocks there are.
  int64_t countBlockRows(const StoredArray &data) const;
  /// The matrix that some rows of blocks form.
  Array expandBlocks(Compressed blocks, const StoredArray &data, rt::Team &team) const;

  Format format;
  Dtype dtype;
  int64_t rows, columns;
  std::function<StoredArray(const std::string &name, Dtype)> member;
  int coordinateAxes = 0;     ///< Of the member `coords`; 0 where `row` and `col` take its place.
  bool allowsThreads = false; ///< Whether two members can be read at once.
};

/// One selection of a file.
struct StoredItem {
  std::string label; ///< For messages.
  std::optional<StoredArray> dense;
  std::optional<StoredMatrix> sparse;
  std::optional<Genes> genes;
};

Array readItem(const StoredItem &item, Dtype dtype, rt::Team &team);

} // namespace sdlc::formats
