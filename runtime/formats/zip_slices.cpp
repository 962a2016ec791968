// The records and the places of their fields are those of PKWARE's APPNOTE.TXT, section 4.3.

#include "runtime/formats/zip_slices.h"

#include <isa-l/crc.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

namespace sdlc::formats {
namespace {

class SliceSource : public Source {
public:
  SliceSource(const std::string &path, int64_t offset, int64_t bytes) : file(openRawFile(path)), left(bytes) {
    file->skip(std::clamp<int64_t>(offset, 0, file->plainFile().bytes));
  }
  double fractionRead() const override { return file->fractionRead(); }

private:
  int64_t produce(char *target, int64_t bytes) override {
    const int64_t count = file->read(target, std::min(bytes, left));
    left -= count;
    return count;
  }
  bool seekAhead(int64_t bytes) override {
    if (bytes > left)
      return false;
    file->skip(bytes);
    left -= bytes;
    return true;
  }

  std::unique_ptr<Source> file;
  int64_t left;
};

std::string bytesAt(const std::string &path, int64_t offset, int64_t bytes) {
  return std::string(SliceSource(path, offset, bytes).peek(bytes));
}

/// A little-endian number, cut to 56 bits so that sums do not overflow. Bytes past the end count as zeros.
int64_t field(std::string_view record, size_t at, size_t bytes) {
  int64_t value = 0;
  for (size_t k = 0; k < std::min<size_t>(bytes, 7) && at + k < record.size(); ++k)
    value |= int64_t{static_cast<uint8_t>(record[at + k])} << 8 * k;
  return value;
}

std::string readDirectory(const std::string &path, int64_t fileBytes) {
  constexpr int64_t kTailBytes = 66'000; // The end records, and the longest comment.
  const std::string tail = bytesAt(path, fileBytes - kTailBytes, kTailBytes);
  const size_t end = tail.rfind("PK\5\6");
  if (end == std::string::npos)
    return "";
  int64_t bytes = field(tail, end + 12, 4), offset = field(tail, end + 16, 4);
  if (end >= 20 && tail.substr(end - 20, 4) == "PK\6\7") {
    const std::string wideEnd = bytesAt(path, field(tail, end - 12, 8), 56);
    bytes = field(wideEnd, 40, 8), offset = field(wideEnd, 48, 8);
  }
  return bytesAt(path, offset, std::min(bytes, fileBytes));
}

} // namespace

std::unique_ptr<Source> ZipSlice::open(const std::string &path) const {
  return std::make_unique<SliceSource>(path, offset, bytes);
}

uint32_t ZipSlice::checksumTerm(const std::string &path, int64_t begin, int64_t end) const {
  SliceSource source(path, offset + begin, end - begin);
  std::vector<unsigned char> block(std::min<int64_t>(end - begin, 1 << 18));
  uint32_t sum = 0;
  while (const int64_t count = source.read(block.data(), std::ssize(block)))
    sum = crc32_gzip_refl(sum, block.data(), count);
  return crc32_combine(sum, 0, bytes - end);
}

ZipSlices findZipSlices(const std::string &path, std::span<const std::string> names) {
  const int64_t fileBytes = openRawFile(path)->plainFile().bytes;
  const std::string directory = readDirectory(path, fileBytes);
  ZipSlices slices;
  for (std::string_view entry = directory; entry.starts_with("PK\1\2");) {
    const size_t nameEnd = 46 + field(entry, 28, 2), extraEnd = nameEnd + field(entry, 30, 2);
    const size_t end = extraEnd + field(entry, 32, 2);
    if (end > entry.size())
      break;
    // What does not fit 32 bits is in the extra field numbered 1, in this order.
    size_t extra = nameEnd;
    while (extra < extraEnd && field(entry, extra, 2) != 1)
      extra += 4 + field(entry, extra + 2, 2);
    int64_t bytes = field(entry, 24, 4), packedBytes = field(entry, 20, 4), header = field(entry, 42, 4);
    for (int64_t *number : {&bytes, &packedBytes, &header})
      if (*number == UINT32_MAX)
        *number = field(entry, 4 + std::exchange(extra, extra + 8), 8);

    const std::string name(entry.substr(46, nameEnd - 46));
    if (field(entry, 10, 2) == 0 && header + bytes <= fileBytes && std::ranges::count(names, name) == 1) {
      const std::string local = bytesAt(path, header, 30);
      slices[name] = {header + 30 + field(local, 26, 2) + field(local, 28, 2), bytes,
                      static_cast<uint32_t>(field(entry, 16, 4))};
    }
    entry.remove_prefix(end);
  }
  return slices;
}

} // namespace sdlc::formats
