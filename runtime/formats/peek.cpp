#include "runtime/formats/peek.h"

#include "runtime/core/error.h"
#include "runtime/formats/identify.h"
#include "runtime/formats/matrix_market.h"
#include "runtime/formats/npy.h"

namespace sdlc::formats {

static StoredKind kindIn(const Request &request, size_t position) {
  const OpenFile file = identify(request.spec.path, request);
  switch (file.format) {
    using enum OpenFile::Format;
  case Npy:
    return {.float32 = readNpyHeader(*file.source).holdsFloat32()};
  case MatrixMarket: {
    Lines lines(*file.source);
    return {.sparse = MatrixMarketHeader(lines, Dtype::Complex128).coordinate};
  }
  case Libsvm:
    return {.sparse = position == 0};
  case Table:
    return {};
  case TenxFolder:
    return {.sparse = true};
  default:
    const StoredItem item = file.findItems(request)[position];
    return {item.sparse.has_value(),
            (item.sparse ? item.sparse->member("data", Dtype::Complex128) : *item.dense).holdsFloat32};
  }
}

std::optional<StoredKind> peek(const std::string &text, size_t position, size_t count) try {
  const Spec spec(text);
  std::error_code absent;
  if (!std::filesystem::is_regular_file(spec.path, absent) && !std::filesystem::is_directory(spec.path, absent))
    return std::nullopt;
  const std::vector<Wanted> wanted(count, {Dtype::Complex128, 2}); // Any number converts to this type.
  rt::Team team(1);
  Progress quiet;
  return kindIn({spec, wanted, team, quiet}, position);
} catch (const rt::Error &) {
  return std::nullopt;
}

} // namespace sdlc::formats
