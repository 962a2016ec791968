#include "runtime/formats/npy.h"

#include "runtime/core/error.h"
#include "runtime/core/memory_limit.h"
#include "runtime/formats/layout.h"
#include "runtime/formats/numbers.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace sdlc::formats {
namespace {

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr size_t kLargestRank = 64;

[[noreturn]] void failDamagedHeader() { rt::fail("its .npy header is damaged or cut short; save the array again"); }

[[noreturn]] void failCutShort(const NpyHeader &header) {
  rt::fail("it is cut short: its header gives {} elements of type {}; save the array again", countOf(header.shape),
           quote(header.descriptor));
}

/// The text from a key's value on, in the header's Python dictionary.
std::string_view valueOf(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos)
    failDamagedHeader();
  return trim(dictionary.substr(colon + 1));
}

std::string_view enclosed(std::string_view text, char open, char close) {
  const size_t end = text.find(close, 1);
  if (!text.starts_with(open) || end == std::string_view::npos)
    failDamagedHeader();
  return text.substr(1, end - 1);
}

Encoding encodingOf(const NpyHeader &header, Dtype wanted) {
  std::string_view text = header.descriptor;
  const bool swapped = text.starts_with(kNativeOrder == '<' ? '>' : '<');
  text.remove_prefix(std::min(text.size(), text.find_first_not_of("<>|=")));
  Encoding encoding{};
  if (text.size() >= 2 && text.size() <= 3 && std::ranges::all_of(text.substr(1), isDigit)) {
    encoding = {text[0], static_cast<int>(parseInteger(text.substr(1)))};
    encoding.swapped = swapped && encoding.bytes > 1;
  }
  if (!encoding.isSupported())
    rt::fail("its dtype {} is not a number's; save a numeric array, such as a.astype(float)", quote(header.descriptor));
  if (encoding.kind == 'c')
    requireComplex(wanted);
  return encoding;
}

/// The box is one run of elements, which starts at byte `start` of the file.
Array mapFile(int descriptor, int64_t start, const Box &box, Dtype dtype, Progress &progress) {
  const int64_t lead = start % (2 << 20), bytes = lead + countOf(box.shape) * bytesOf(dtype);
  void *base = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, start - lead);
  if (base == MAP_FAILED)
    rt::fail("cannot map its {} bytes into memory: {}", bytes, std::strerror(errno));
  Array array{dtype, box.shape, static_cast<char *>(base) + lead};
  array.owners.emplace_back(base, [bytes](void *mapping) { munmap(mapping, bytes); });
  madvise(base, bytes, MADV_HUGEPAGE); // The system then reads ahead in large pieces.
  // A file that fits in memory is brought in now, so that the kernel does not stop at each page.
  constexpr int64_t kStep = int64_t{64} << 20;
  for (int64_t done = 0; bytes < rt::memoryLimit() / 2 && done < bytes; done += kStep) {
    progress.show(static_cast<double>(done) / static_cast<double>(bytes));
    madvise(static_cast<char *>(base) + done, std::min(kStep, bytes - done), MADV_POPULATE_READ);
  }
  return array;
}

/// Reads runs of bytes at ascending places of a source. Short ones share a buffer.
class RunReader {
public:
  RunReader(Source &source, bool buffered) : source(source), buffer(buffered ? 1 << 16 : 0) {}

  /// Returns whether the source has all the bytes.
  bool read(int64_t start, int64_t bytes, char *target) {
    if (buffer.size() == 0) {
      source.skip(start - source.offset());
      return source.read(target, bytes) == bytes;
    }
    while (bytes > 0) {
      if (start >= source.offset()) {
        source.skip(start - source.offset());
        if ((filled = source.read(buffer.data(), buffer.size())) == 0)
          return false;
      }
      const int64_t left = source.offset() - start, taken = std::min(left, bytes);
      std::memcpy(target, buffer.data() + filled - left, taken);
      start += taken, target += taken, bytes -= taken;
    }
    return true;
  }

private:
  Source &source;
  Storage buffer;
  int64_t filled = 0;
};

} // namespace

NpyHeader readNpyHeader(Source &source) {
  const auto take = [&](int64_t bytes) {
    std::string text(bytes, '\0');
    if (source.read(text.data(), bytes) < bytes)
      failDamagedHeader();
    return text;
  };
  const std::string start = take(8);
  if (!start.starts_with(kNpyMagic))
    failDamagedHeader();
  if (start[6] < 1 || start[6] > 3)
    rt::fail("its .npy format is {}, but 1, 2 and 3 are known", static_cast<int>(start[6]));
  const std::string lengthBytes = take(start[6] == 1 ? 2 : 4);
  int64_t length = 0;
  for (size_t k = 0; k < lengthBytes.size(); ++k)
    length |= int64_t{static_cast<uint8_t>(lengthBytes[k])} << 8 * k;
  if (length > 1 << 20)
    failDamagedHeader();
  std::string dictionary = take(length);
  std::ranges::replace(dictionary, '"', '\'');

  NpyHeader header;
  header.bytes = 8 + std::ssize(lengthBytes) + length;
  const std::string_view descriptor = valueOf(dictionary, "'descr'");
  if (descriptor.starts_with('['))
    rt::fail("it holds a structured array; save one of its fields, or a plain numeric array");
  header.descriptor = enclosed(descriptor, '\'', '\'');
  const std::string_view order = valueOf(dictionary, "'fortran_order'");
  header.fortranOrder = order.starts_with("True");
  if (!header.fortranOrder && !order.starts_with("False"))
    failDamagedHeader();
  for (const std::string &item : split(enclosed(valueOf(dictionary, "'shape'"), '(', ')'), ',')) {
    const std::string_view extent = trim(item);
    if (!extent.empty()) // Python 2 ends a long integer with L.
      header.shape.push_back(parseInteger(extent.substr(0, extent.find('L'))));
  }
  if (header.shape.size() > kLargestRank)
    failDamagedHeader();
  return header;
}

void checkNpy(const Source &source, const NpyHeader &header, Dtype dtype) {
  const Encoding encoding = encodingOf(header, dtype);
  const Source::PlainFile file = source.plainFile();
  if (countOf(header.shape) > (file.bytes - header.bytes) / encoding.bytes && file.descriptor >= 0)
    failCutShort(header);
}

Storage readNpyElements(Source &source, const NpyHeader &header, Dtype dtype, const Box &box, Progress *progress) {
  const Encoding encoding = encodingOf(header, dtype);
  const Window window = header.fortranOrder ? Window(Box::whole(header.shape).reversed().shape, box.reversed())
                                            : Window(header.shape, box);
  const int64_t count = window.size(), bytes = bytesOf(dtype);
  const int64_t step = std::min<int64_t>(count, 1 << 16);
  const bool direct = needsNoConversion(encoding, dtype);
  Storage raw(direct ? 0 : step * encoding.bytes);
  Storage elements((header.fortranOrder ? step : count) * bytes);
  ColumnMajorBuilder builder(dtype, box.shape);
  RunReader reader(source, window.runLength() < std::min<int64_t>(count, 1024));
  for (int64_t done = 0; done < count; done += step) {
    const int64_t part = std::min(step, count - done);
    char *target = elements.data() + (header.fortranOrder ? 0 : done * bytes);
    window.forEachRun(done, done + part, [&](int64_t element, int64_t position, int64_t length) {
      if (!reader.read(header.bytes + position * encoding.bytes, length * encoding.bytes,
                       (direct ? target : raw.data()) + (element - done) * encoding.bytes))
        failCutShort(header);
    });
    if (!direct)
      convert(raw.data(), encoding, target, dtype, part);
    if (header.fortranOrder)
      builder.append(target, part);
    if (progress != nullptr)
      progress->show(source.fractionRead());
  }
  if (source.offset() >= header.bytes + countOf(header.shape) * encoding.bytes)
    source.peek(1); // Reaching the end verifies a checksum.
  return header.fortranOrder ? std::move(builder).finish() : std::move(elements);
}

Array readNpy(Source &source, const NpyHeader &header, Dtype dtype, const Box &box, Progress &progress) {
  checkNpy(source, header, dtype);
  const Window window(header.shape, box);
  const int64_t bytes = window.size() * bytesOf(dtype);
  // A small file is soon copied to huge pages, on which scattered reads are up to twice as fast.
  constexpr int64_t kCopiedBytes = int64_t{64} << 20;
  if (const int descriptor = source.plainFile().descriptor;
      descriptor >= 0 && bytes >= kCopiedBytes && needsNoConversion(encodingOf(header, dtype), dtype) &&
      !header.fortranOrder && header.bytes % bytesOf(dtype) == 0 && window.runLength() == window.size())
    return mapFile(descriptor, header.bytes + window.positionOf(0) * bytesOf(dtype), box, dtype, progress);
  if (bytes > rt::memoryLimit())
    rt::fail("out of memory: loading it needs {} MiB; to stream it, save it uncompressed, in C order and as {}",
             bytes >> 20, nameOf(dtype));
  return denseArray(dtype, box.shape, readNpyElements(source, header, dtype, box, &progress));
}

std::string npyDescriptorOf(Dtype dtype) {
  const Encoding encoding = encodingOf(dtype);
  return fmt::format("{}{}{}", encoding.bytes == 1 ? '|' : kNativeOrder, encoding.kind, encoding.bytes);
}

std::string formatNpyHeader(std::string_view descriptor, std::span<const int64_t> shape) {
  std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", descriptor,
                                       fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // With the 10 bytes before it and its newline, the header fills whole cache lines.
  dictionary.append(-(dictionary.size() + 11) % 64, ' ') += '\n';
  const size_t length = dictionary.size();
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(length) + static_cast<char>(length >> 8) + dictionary;
}

} // namespace sdlc::formats
