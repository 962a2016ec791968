#include "runtime/sparse/storage.h"
#include "runtime/sparse/survey.h"
#include "runtime/sparse/windows.h"

namespace sdlc::rt {
namespace sparse {
namespace {

/// The products that repay packing, and renumbering as well.
constexpr int64_t kProductsToPack = 8;
constexpr int64_t kProductsToReorder = 24;
/// This many elements of x stay in a core's own cache, wherever they are read.
constexpr int64_t kCachedColumns = int64_t{1} << 16;
/// Beyond this many entries, a product waits for memory.
constexpr int64_t kStreamedEntries = int64_t{1} << 20;

template <class T> std::unique_ptr<Layout> pack(const Matrix<T> &matrix, const InspectionRequest &request, Team &team) {
  if (auto layout = packDiagonals(matrix, team))
    return layout;

  // Each thread of a triangle's product repeats the work of a bandwidth of rows.
  const int64_t triangleReach = matrix.rows / (4 * team.size());
  const bool wantsTriangle = matrix.entries() >= kStreamedEntries && looksSymmetric(matrix);
  const bool isScattered = matrix.rows > kCachedColumns && shareBeyond(matrix, kCachedColumns / 2) > 0.25;
  if (wantsTriangle && shareBeyond(matrix, triangleReach) == 0)
    if (const int64_t reach = bandwidth(matrix, team); reach <= triangleReach)
      if (auto layout = packTriangle(matrix, nullptr, reach, team))
        return layout;

  std::optional<Ordering> ordering;
  if (request.mayReorder && request.products >= kProductsToReorder && (isScattered || wantsTriangle))
    ordering = orderByLevels(matrix, isScattered ? matrix.rows / 8 : triangleReach, team);
  std::unique_ptr<Layout> layout;
  if (ordering && wantsTriangle && ordering->reach <= triangleReach)
    layout = packTriangle(matrix, &*ordering, ordering->reach, team);
  if (ordering && !layout && isScattered)
    layout = packSlices(matrix, &*ordering, team);
  if (!layout)
    return packSlices(matrix, nullptr, team);
  layout->orderMemory = std::move(ordering->order);
  layout->order = layout->orderMemory.data<int32_t>();
  return layout;
}

template <class T> std::unique_ptr<Layout> choose(const Csr &csr, const InspectionRequest &request, Team &team) {
  HeldMatrix<T> held{{csr.rows, csr.columns, csr.offsets, csr.indices, static_cast<const T *>(csr.values)}};
  if (request.transposed)
    held = transpose(held.matrix, team);
  const Matrix<T> matrix = held.matrix;
  if (request.products >= kProductsToPack && matrix.entries() > 0 && matrix.entries() / matrix.rows < kLongRow)
    return pack(matrix, request, team);
  return keepRows(std::move(held), bandwidth(matrix, team));
}

} // namespace
} // namespace sparse

std::unique_ptr<SparseLayout> inspect(const Csr &matrix, const InspectionRequest &request, Team &team) {
  return matrix.element == Element::Float32 ? sparse::choose<float>(matrix, request, team)
                                            : sparse::choose<double>(matrix, request, team);
}

} // namespace sdlc::rt
