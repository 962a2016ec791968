#include "runtime/distributed/sparse/x_window.h"

#include "runtime/sparse/survey.h"

namespace sdlc::rt::sparse {

template <class T> std::optional<XWindow> XWindow::of(const Matrix<T> &matrix, Interval own) {
  constexpr double kLeastRemoteShare = 0.15;
  if (matrix.entries() == 0)
    return std::nullopt;
  double remote = 0, sampled = 1;
  sampleRows(matrix, 256, [&](int64_t, int64_t column, T) {
    remote += contains(own, column) ? 0 : 1;
    ++sampled;
  });
  if (remote < kLeastRemoteShare * sampled)
    return std::nullopt;

  const std::span indices(matrix.indices + matrix.offsets[0], matrix.entries());
  int32_t least = indices[0], most = indices[0];
  for (const int32_t index : indices) {
    least = std::min(least, index);
    most = std::max(most, index);
  }
  XWindow window{own, {std::min<int64_t>(least, own.begin), std::max(int64_t{most} + 1, own.end)}};
  const double borderElements = 1.5 * remote / sampled * static_cast<double>(matrix.entries());
  if (static_cast<double>(window.range.length() - 2 * matrix.rows) > borderElements)
    return std::nullopt;

  const int64_t first = window.range.begin;
  std::vector<uint8_t> marks(window.range.length());
  uint8_t *isRead = marks.data();
  for (const int32_t index : indices)
    isRead[index - first] = 1;
  std::fill_n(isRead + (own.begin - first), own.length(), 0);
  window.ghosts.reserve(std::ranges::count(marks, 1));
  for (int64_t index = first; index < window.range.end; ++index)
    if (isRead[index - first] != 0)
      window.ghosts.push_back(static_cast<int32_t>(index));
  return window;
}

template std::optional<XWindow> XWindow::of(const Matrix<float> &, Interval);
template std::optional<XWindow> XWindow::of(const Matrix<double> &, Interval);

} // namespace sdlc::rt::sparse
