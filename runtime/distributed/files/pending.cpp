#include "runtime/distributed/files/pending.h"

#include "runtime/formats/elements.h"
#include "runtime/formats/layout.h"

namespace sdlc::files {
namespace {

void settle(Pending &matrix, const Reading &reading) {
  if (std::exchange(matrix.transposed, false))
    matrix.sparse = transpose(reading.group, std::move(*matrix.sparse), reading.team);
}

/// Applies a function to runs of a matrix's rows, one on each rank.
Pending mapRows(Pending matrix, bool balanced, const Reading &reading,
                const std::function<Array(const Array &)> &function) {
  rt::Group &group = reading.group;
  settle(matrix, reading);
  Box share = evenShare(group, matrix.shape, 0);
  if (matrix.sparse && balanced) {
    const std::vector<int64_t> cuts = matrix.sparse->balancedRows(group, group.size);
    share = share.along(0, cuts[group.rank], cuts[group.rank + 1]);
  }
  Array rows = matrix.sparse ? matrix.sparse->take(group, share.origin[0], share.origin[0] + share.shape[0])
                             : matrix.take(share);
  group.together([&] { rows = function(rows); });
  RowCollector collector(group);
  collector.append(rows);
  return std::move(collector).finish();
}

Pending toDense(Pending matrix, const Reading &reading) {
  if (!matrix.transposed)
    return mapRows(std::move(matrix), false, reading, formats::toDense);
  matrix.transposed = false;
  std::ranges::reverse(matrix.shape);
  return transpose(toDense(std::move(matrix), reading), reading);
}

} // namespace

Pending pendingOf(rt::Group &group, std::vector<int64_t> shape, Spread elements) {
  return {shape, [&group, shape, elements = std::make_shared<Spread>(std::move(elements))](const Box &box) {
            return elements->take(group, shape, box);
          }};
}

Pending pendingOf(SpreadMatrix matrix) { return {{matrix.ends.size, matrix.columns}, {}, std::move(matrix)}; }

void RowCollector::append(const Array &piece) {
  if (!dense && !sparse) {
    shape = Box::whole(piece.shape).along(0, 0, 0).shape;
    if (piece.isSparse())
      sparse.emplace(piece.dtype, 0);
    else
      dense.emplace(piece.dtype);
  }
  shape[0] += piece.shape[0];
  if (dense) {
    dense->append(group, piece);
  } else {
    sparse->columns = std::max(sparse->columns, piece.shape[1]);
    sparse->append(group, piece);
  }
}

Pending RowCollector::finish() && {
  shape[0] = allreduce(group, shape[0], Merge::Add);
  if (dense)
    return pendingOf(group, shape, std::move(*dense));
  sparse->columns = allreduce(group, sparse->columns, Merge::Max);
  group.together([&] { formats::checkSparseShape(shape[0], sparse->columns); });
  return pendingOf(std::move(*sparse));
}

// The first axis is cut into slabs, which are transposed one at a time. Their rows are then laid side by side.
Array reverseAxes(const Array &array, rt::Team &team) {
  const int64_t size = array.size(), bytes = formats::bytesOf(array.dtype);
  const std::vector<int64_t> shape(array.shape.rbegin(), array.shape.rend());
  const auto isFlat = [](const Array &part) { return std::ranges::count(part.shape, 1) + 1 >= std::ssize(part.shape); };
  if (size == 0 || isFlat(array))
    return {.dtype = array.dtype, .shape = shape, .values = array.values, .owners = array.owners};

  const int64_t width = shape.back(), rows = size / width, count = std::min<int64_t>(width, 8);
  std::vector<Array> slabs;
  for (int64_t k = 0; k < count; ++k) {
    Array slab = array;
    slab.shape[0] = evenCut(width, k + 1, count) - evenCut(width, k, count);
    slab.values = static_cast<const char *>(array.values) + evenCut(width, k, count) * rows * bytes;
    slabs.push_back(isFlat(slab) ? slab : formats::transpose(slab, team));
    if (!isFlat(slab))
      formats::discardPages(slab.values, slab.size() * bytes);
  }
  Storage result(size * bytes);
  const int64_t step = kSlabBytes / (width * bytes) + 1;
  for (int64_t first = 0; first < rows; first += step) {
    const int64_t end = std::min(rows, first + step);
    for (int64_t k = 0; k < count; ++k) {
      const int64_t start = evenCut(width, k, count), length = slabs[k].size() / rows;
      formats::withType(array.dtype, [&]<class T>(T) {
        const auto *elements = static_cast<const T *>(slabs[k].values);
        for (int64_t row = first; row < end; ++row)
          std::copy_n(elements + row * length, length, result.data<T>() + row * width + start);
        formats::discardPages(elements + first * length, (end - first) * length * bytes);
      });
    }
  }
  return formats::denseArray(array.dtype, shape, std::move(result));
}

Pending transpose(Pending array, const Reading &reading) {
  std::ranges::reverse(array.shape);
  if (array.sparse) {
    reading.group.together([&] { formats::checkRowsAreUsed(array.shape[0], array.sparse->values.size); });
    array.transposed = !array.transposed;
    return array;
  }
  return {array.shape, [&reading, take = std::move(array.take)](const Box &box) {
            Array block = take(box.reversed());
            reading.group.together([&] { block = reverseAxes(block, reading.team); });
            return block;
          }};
}

Pending takeGenes(Pending matrix, const formats::Genes &genes, const Reading &reading) {
  if (genes.axis == 0)
    return transpose(takeGenes(transpose(std::move(matrix), reading), {1, genes.positions}, reading), reading);
  return mapRows(std::move(matrix), true, reading,
                 [&](const Array &rows) { return formats::takeGenes(rows, genes, reading.team); });
}

Pending adapt(Pending array, const formats::Wanted &wanted, const Reading &reading) {
  std::vector<int64_t> shape;
  reading.group.together([&] {
    shape = formats::adaptShape(array.shape, wanted);
    if (wanted.sparse && !array.sparse) {
      formats::checkSparseShape(shape[0], shape[1]);
      formats::checkRowsAreUsed(shape[0], shape[0] * shape[1]);
    } else if (!wanted.sparse) {
      formats::countOf(shape);
    }
  });
  if (wanted.sparse && array.sparse) {
    settle(array, reading);
    return array;
  }
  if (wanted.sparse)
    return mapRows(std::move(array), false, reading,
                   [&](const Array &rows) { return formats::toSparse(rows, reading.team); });
  if (array.sparse)
    array = toDense(std::move(array), reading);
  if (shape == array.shape)
    return array;
  // A scalar is the only element, and a vector the only row or column.
  return {shape, [stored = array.shape, take = std::move(array.take)](const Box &box) {
            Box part = Box::whole(stored);
            if (!box.shape.empty())
              part = part.along(stored[0] == 1 ? 1 : 0, box.origin[0], box.origin[0] + box.shape[0]);
            Array block = take(part);
            block.shape = box.shape;
            return block;
          }};
}

} // namespace sdlc::files
