#include "runtime/distributed/files/files.h"
#include "runtime/distributed/files/readers.h"
#include "runtime/formats/labels.h"

#include <sys/stat.h>

namespace sdlc::files {
namespace {

/// Only rank 0 can read a pipe, and only once. It hands the bytes to all, and each keeps them in a temporary file.
void copyPipe(Reading &reading) {
  rt::Group &group = reading.group;
  std::unique_ptr<formats::Source> pipe;
  Storage block;
  group.together([&] {
    block = Storage(kSlabBytes);
    reading.contents = reading.pipeCopy.emplace().path();
    if (group.rank == 0)
      pipe = formats::openRawFile(reading.spec.path);
  });
  for (int64_t bytes = block.size(); bytes == block.size();) {
    group.together([&] { bytes = pipe ? pipe->read(block.data(), block.size()) : 0; });
    group.broadcast(&bytes, sizeof(bytes), 0);
    group.broadcast(block.data(), bytes, 0);
    group.together([&] { reading.pipeCopy->append(block.data(), bytes); });
  }
}

/// Refuses a file that is not the same for all ranks, as far as its size tells: they would disagree on what to do next.
void locate(Reading &reading) {
  constexpr int64_t kAbsent = -1, kFolder = -2, kPipe = -3;
  struct stat status{};
  const int64_t own = stat(reading.spec.path.c_str(), &status) != 0 ? kAbsent
                      : S_ISDIR(status.st_mode)                     ? kFolder
                      : S_ISREG(status.st_mode)                     ? status.st_size
                                                                    : kPipe;
  int64_t first = own;
  reading.group.broadcast(&first, sizeof(first), 0);
  // Some launchers leave rank 0 the file that standard input was redirected from.
  if (first == kPipe || reading.spec.path == "/dev/stdin")
    return copyPipe(reading);
  reading.group.together([&] {
    if (own != first)
      rt::fail("rank {} does not see the file that rank 0 sees; put it where all ranks can read it",
               reading.group.rank);
  });
}

std::vector<Pending> openAsStored(Reading &reading) {
  locate(reading);
  reading.group.together([&] { reading.file = formats::identify(reading.contents, reading.request); });
  switch (reading.file.format) {
    using enum formats::OpenFile::Format;
  case Npy:
    return {openNpy(reading)};
  case MatrixMarket:
    return {openMatrixMarket(*reading.file.source, reading)};
  case Libsvm:
    return openLibsvm(reading);
  case Table:
    return openTable(reading);
  case TenxFolder:
    return {openTenxFolder(reading)};
  default:
    return openItems(reading);
  }
}

std::vector<Pending> openShared(Reading &reading) {
  bool transposes = false;
  reading.group.together([&] { transposes = reading.spec.flag("transpose"); });
  std::vector<Pending> arrays = openAsStored(reading);
  reading.file.source.reset();
  for (size_t k = 0; k < arrays.size(); ++k) {
    if (transposes)
      arrays[k] = transpose(std::move(arrays[k]), reading);
    arrays[k] = adapt(std::move(arrays[k]), reading.wanted[k], reading);
  }
  return arrays;
}

/// A lone rank has nothing to share.
std::vector<Pending> readAlone(const std::string &spec, const Reading &reading) {
  std::vector<Array> arrays;
  reading.group.together([&] { arrays = formats::read(spec, reading.wanted, reading.team); });
  std::vector<Pending> results;
  for (const Array &array : arrays) {
    if (array.isSparse()) {
      SpreadMatrix matrix(array.dtype, array.shape[1]);
      matrix.append(reading.group, array);
      results.push_back(pendingOf(std::move(matrix)));
    } else {
      Spread elements(array.dtype);
      elements.append(reading.group, array);
      results.push_back(pendingOf(reading.group, array.shape, std::move(elements)));
    }
  }
  return results;
}

} // namespace

std::vector<Input> open(rt::Group &group, const std::string &spec, std::span<const formats::Wanted> wanted,
                        rt::Team &team) {
  const auto reading = std::make_shared<Reading>(group, formats::Spec(spec), wanted, team);
  std::vector<Input> inputs;
  for (Pending &array : group.size == 1 ? readAlone(spec, *reading)
                                        : formats::labelled(reading->spec.path, [&] { return openShared(*reading); })) {
    array.reading = reading;
    inputs.emplace_back(std::make_shared<Pending>(std::move(array)));
  }
  return inputs;
}

const std::vector<int64_t> &Input::shape() const { return pending->shape; }

int64_t Input::entries() const { return pending->sparse->values.size; }

std::vector<int64_t> Input::balancedRows(int parts) const {
  return pending->sparse->balancedRows(pending->reading->group, parts);
}

std::vector<int64_t> Input::entriesBefore(std::span<const int64_t> rows) const {
  return pending->sparse->entriesBefore(pending->reading->group, rows);
}

formats::Array Input::take(const rt::Box &intervals) {
  const std::shared_ptr<Reading> reading = std::move(pending->reading);
  return formats::labelled(reading->spec.path, [&] {
    if (pending->sparse)
      return pending->sparse->take(reading->group, intervals[0].begin, std::max(intervals[0].begin, intervals[0].end));
    Box box;
    for (const rt::Interval &interval : intervals) {
      box.origin.push_back(interval.length() > 0 ? interval.begin : 0);
      box.shape.push_back(std::max<int64_t>(interval.length(), 0));
    }
    return std::exchange(pending->take, {})(box);
  });
}

} // namespace sdlc::files
