#include "runtime/sparse/csr.h"

namespace sdlc::rt {
namespace sparse {
namespace {

template <class T> std::unique_ptr<SparseLayout> choose(const Csr &csr, const InspectionRequest &request, Team &team) {
  HeldMatrix<T> held{{csr.rows, csr.columns, csr.offsets, csr.indices, static_cast<const T *>(csr.values)}};
  if (request.transposed)
    held = transpose(held.matrix, team);
  const int64_t reach = bandwidth(held.matrix, team);
  return keepRows(std::move(held), reach);
}

} // namespace
} // namespace sparse

std::unique_ptr<SparseLayout> inspect(const Csr &matrix, const InspectionRequest &request, Team &team) {
  return matrix.element == Element::Float32 ? sparse::choose<float>(matrix, request, team)
                                            : sparse::choose<double>(matrix, request, team);
}

} // namespace sdlc::rt
