#include "runtime/formats/identify.h"
#include "runtime/formats/labels.h"
#include "runtime/formats/layout.h"
#include "runtime/formats/libsvm.h"
#include "runtime/formats/matrix_market.h"
#include "runtime/formats/npy.h"
#include "runtime/formats/table.h"

namespace sdlc::formats {
namespace {

std::vector<Array> readAsStored(const Request &request) {
  const OpenFile file = identify(request.spec.path, request);
  switch (file.format) {
    using enum OpenFile::Format;
  case Npy: {
    const NpyHeader header = readNpyHeader(*file.source);
    return {readNpy(*file.source, header, request.wanted[0].dtype, Box::whole(header.shape), request.progress)};
  }
  case MatrixMarket:
    return {readMatrixMarket(*file.source, request.wanted[0].dtype, request)};
  case Libsvm:
    return readLibsvm(*file.source, request);
  case Table:
    return readTable(*file.source, request);
  case TenxFolder:
    return {readTenxFolder(request)};
  default:
    std::vector<Array> arrays;
    for (const StoredItem &item : file.findItems(request))
      arrays.push_back(readItem(item, request.wanted[arrays.size()].dtype, request.team));
    return arrays;
  }
}

} // namespace

std::vector<Array> read(const std::string &text, std::span<const Wanted> wanted, rt::Team &team) {
  const Spec spec(text);
  return labelled(spec.path, [&] {
    try {
      Progress progress(spec.path);
      const bool transposes = spec.flag("transpose");
      std::vector<Array> arrays = readAsStored({spec, wanted, team, progress});
      for (size_t k = 0; k < arrays.size(); ++k) {
        if (transposes)
          arrays[k] = transpose(arrays[k], team);
        arrays[k] = adapt(std::move(arrays[k]), wanted[k], team);
      }
      return arrays;
    } catch (const std::bad_alloc &) {
      rt::fail("out of memory while reading it");
    }
  });
}

} // namespace sdlc::formats
