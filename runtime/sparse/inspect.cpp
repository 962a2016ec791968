#include "runtime/sparse/storage.h"
#include "runtime/sparse/survey.h"
#include "runtime/sparse/windows.h"

namespace sdlc::rt {
namespace sparse {
namespace {

/// The products that repay packing, and renumbering as well.
constexpr int64_t kProductsToPack = 8;
constexpr int64_t kProductsToReorder = 32;
/// Entries this close to the diagonal find x in a core's own cache.
constexpr int64_t kCachedReach = int64_t{1} << 15;
/// Below this many rows, no order is much better than another.
constexpr int64_t kRowsToReorder = 4096;
/// Cycles for each entry that blocks must beat: those of slices in the cache, and of a triangle beyond it.
constexpr double kSliceCost = 0.65, kTriangleCost = 1.2;

/// Stores half of a matrix that looks symmetric, where that gains.
template <class T> class HalfPacker {
public:
  HalfPacker(const Matrix<T> &matrix, Team &team)
      : mostReach(matrix.rows / (4 * int64_t{team.size()})), matrix(matrix), team(team) {
    if (!looksSymmetric(matrix))
      return;
    isStreamed = matrix.entries() >= kStreamedEntries;
    const double rival = isStreamed ? kTriangleCost : kSliceCost;
    blocks = {guessBlockWidth(matrix, rival), rival};
  }

  bool gains() const { return isStreamed || blocks.width > 0; }

  std::unique_ptr<Layout> pack(const Ordering *ordering, int64_t reach) const {
    if (reach > mostReach)
      return nullptr;
    auto layout = blocks.width > 0 ? packBlocks(matrix, ordering, reach, blocks, team) : nullptr;
    return layout || !isStreamed ? std::move(layout) : packTriangle(matrix, ordering, reach, team);
  }

  /// Each thread repeats the work of a bandwidth of rows.
  const int64_t mostReach;
  bool isStreamed = false;

private:
  const Matrix<T> &matrix;
  Team &team;
  BlockLimit blocks;
};

/// Fetching x then bounds the product, whatever the layout.
template <class T> bool missesCache(const Matrix<T> &matrix) {
  return std::min(matrix.columns, matrix.entries()) > 4 * kCachedReach && shareBeyond(matrix, kCachedReach) > 0.25 &&
         shareOfNewLines(matrix) > 0.6;
}

/// Null unless the rows are in a poor order, and a better one is found.
template <class T>
std::unique_ptr<Layout> packReordered(const Matrix<T> &matrix, const HalfPacker<T> &half, Team &team) {
  const int64_t usefulReach = matrix.rows / 8;
  const bool isScattered =
      matrix.rows >= kRowsToReorder && shareBeyond(matrix, std::min(usefulReach, kCachedReach)) > 0.25;
  if (!isScattered && !half.isStreamed)
    return nullptr;
  std::optional<Ordering> ordering = orderByLevels(matrix, isScattered ? usefulReach : half.mostReach, team);
  std::unique_ptr<Layout> layout = ordering ? half.pack(&*ordering, ordering->reach) : nullptr;
  if (ordering && !layout && isScattered)
    layout = packSlices(matrix, &*ordering, team);
  if (layout) {
    layout->orderMemory = std::move(ordering->order);
    layout->order = layout->orderMemory.data<int32_t>();
  }
  return layout;
}

/// Null if the CSR arrays serve as well as any other layout.
template <class T> std::unique_ptr<Layout> pack(const Matrix<T> &matrix, const InspectionRequest &request, Team &team) {
  if (auto layout = packDiagonals(matrix, team))
    return layout;
  const HalfPacker<T> half(matrix, team);
  if (half.gains() && shareBeyond(matrix, half.mostReach) == 0)
    if (auto layout = half.pack(nullptr, bandwidth(matrix, team)))
      return layout;
  if (request.mayReorder && request.products >= kProductsToReorder)
    if (auto layout = packReordered(matrix, half, team))
      return layout;
  return missesCache(matrix) ? nullptr : packSlices(matrix, nullptr, team);
}

template <class T> std::unique_ptr<Layout> choose(const Csr &csr, const InspectionRequest &request, Team &team) {
  HeldMatrix<T> held{matrixOf<T>(csr)};
  if (request.transposed)
    held = transpose(held.matrix, team);
  const Matrix<T> matrix = held.matrix;
  const bool repeats = request.products >= kProductsToPack;
  if (repeats && matrix.entries() > 0 && matrix.entries() / matrix.rows < kLongRow)
    if (auto layout = pack(matrix, request, team))
      return layout;
  // Finding the bandwidth costs a third of a product.
  const bool scattered = missesCache(matrix);
  const int64_t reach = repeats && !scattered ? bandwidth(matrix, team) : std::max(matrix.rows, matrix.columns);
  return keepRows(std::move(held), reach, scattered);
}

} // namespace
} // namespace sparse

std::unique_ptr<SparseLayout> inspect(const Csr &matrix, const InspectionRequest &request, Team &team) {
  constexpr double kNanosecondsPerEntry = 0.15, kNanosecondsPerRow = 0.3;
  auto layout = matrix.element == Element::Float32 ? sparse::choose<float>(matrix, request, team)
                                                   : sparse::choose<double>(matrix, request, team);
  const int64_t entries = matrix.offsets[matrix.rows] - matrix.offsets[0] - matrix.skipped;
  layout->nanoseconds = kNanosecondsPerEntry * static_cast<double>(entries) +
                        kNanosecondsPerRow * static_cast<double>(request.transposed ? matrix.columns : matrix.rows);
  return layout;
}

} // namespace sdlc::rt
