#include "runtime/formats/source.h"

#include "runtime/core/error.h"
#include "runtime/formats/numbers.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace sdlc::formats {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kBlockBytes = 1 << 16;

double fractionOf(int64_t part, int64_t whole) {
  return whole > 0 ? std::min(1.0, static_cast<double>(part) / static_cast<double>(whole)) : 0.5;
}

void requireTemporary(bool done) {
  if (const int code = errno; !done)
    rt::fail("cannot unpack it in {}: {}; set TMPDIR to another folder",
             std::filesystem::temp_directory_path().string(), std::strerror(code));
}

class FileSource : public Source {
public:
  explicit FileSource(const std::string &path) : descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor < 0)
      rt::fail("cannot open it: {}", std::strerror(errno));
    struct stat status{};
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
      plain = {descriptor, status.st_size};
  }
  FileSource(const FileSource &) = delete;
  ~FileSource() override { close(descriptor); }
  double fractionRead() const override { return fractionOf(position, plain.bytes); }
  PlainFile plainFile() const override { return plain; }

private:
  int64_t produce(char *target, int64_t bytes) override {
    const int64_t count = TEMP_FAILURE_RETRY(::read(descriptor, target, bytes));
    if (count < 0)
      rt::fail("cannot read it: {}", std::strerror(errno));
    position += count;
    return count;
  }

  bool seekAhead(int64_t bytes) override {
    if (plain.descriptor < 0 || lseek(descriptor, bytes, SEEK_CUR) < 0)
      return false;
    position += bytes;
    return true;
  }

  int descriptor;
  PlainFile plain;
  int64_t position = 0;
};

/// A source that transforms another, a block at a time.
class Filter : public Source {
public:
  explicit Filter(std::unique_ptr<Source> inner) : inner(std::move(inner)) {}
  double fractionRead() const override { return inner->fractionRead(); }

protected:
  std::unique_ptr<Source> inner;
  std::array<char, kBlockBytes> block;
};

/// ISA-L rather than libarchive, which is slower and does not verify gzip's checksum.
class GzipSource : public Filter {
public:
  explicit GzipSource(std::unique_ptr<Source> inner) : Filter(std::move(inner)) {
    isal_inflate_init(&state);
    state.crc_flag = ISAL_GZIP;
  }

private:
  int64_t produce(char *target, int64_t bytes) override {
    const auto room = static_cast<uint32_t>(std::min<int64_t>(bytes, 1 << 30));
    while (true) {
      if (state.avail_in == 0) {
        state.next_in = reinterpret_cast<uint8_t *>(block.data());
        state.avail_in = inner->read(block.data(), kBlockBytes);
      }
      const bool starved = state.avail_in == 0;
      if (state.block_state == ISAL_BLOCK_FINISH) {
        if (starved)
          return 0;
        if (*state.next_in == 0) { // Padding.
          ++state.next_in, --state.avail_in;
          continue;
        }
        isal_inflate_reset(&state); // Another member follows, as bgzip writes them.
        state.crc_flag = ISAL_GZIP;
      }
      state.next_out = reinterpret_cast<uint8_t *>(target);
      state.avail_out = room;
      if (isal_inflate(&state) < 0)
        rt::fail("its gzip data is damaged; fetch or compress it again");
      if (state.avail_out < room)
        return room - state.avail_out;
      if (starved && state.block_state != ISAL_BLOCK_FINISH)
        rt::fail("its gzip data is cut short; fetch or compress it again");
    }
  }

  inflate_state state{};
};

class ArchiveReader {
public:
  archive *get() const { return handle.get(); }
  int64_t check(int64_t status) const {
    if (status < 0) {
      const char *reason = archive_error_string(get());
      rt::fail("its compressed data is damaged or cut short ({}); fetch or write it again",
               reason != nullptr ? reason : "unexpected end");
    }
    return status;
  }
  /// Null at the end.
  archive_entry *next() const {
    archive_entry *entry = nullptr;
    return check(archive_read_next_header(get(), &entry)) == ARCHIVE_EOF ? nullptr : entry;
  }
  int64_t read(char *target, int64_t bytes) const { return check(archive_read_data(get(), target, bytes)); }

private:
  std::unique_ptr<archive, int (*)(archive *)> handle{archive_read_new(), archive_read_free};
};

class CompressedSource : public Filter {
public:
  CompressedSource(std::unique_ptr<Source> compressed, int (*support)(archive *)) : Filter(std::move(compressed)) {
    support(reader.get());
    archive_read_support_format_raw(reader.get());
    archive_read_support_format_empty(reader.get());
    reader.check(archive_read_open(reader.get(), this, nullptr, supply, nullptr));
    empty = reader.next() == nullptr;
  }

private:
  static la_ssize_t supply(archive *handle, void *self, const void **data) {
    auto &source = *static_cast<CompressedSource *>(self);
    *data = source.block.data();
    try {
      return source.inner->read(source.block.data(), kBlockBytes);
    } catch (const rt::Error &error) {
      archive_set_error(handle, EIO, "%s", error.what());
      return -1;
    }
  }
  int64_t produce(char *target, int64_t bytes) override { return empty ? 0 : reader.read(target, bytes); }

  ArchiveReader reader;
  bool empty;
};

class ZipSource : public Source {
public:
  explicit ZipSource(const std::string &path) {
    archive_read_support_format_zip_seekable(reader.get());
    reader.check(archive_read_open_filename(reader.get(), path.c_str(), 4 * kBlockBytes));
  }
  double fractionRead() const override { return fractionOf(position, size); }

  /// Moves to the next member and returns its name.
  std::optional<std::string> advance() {
    const Utf8Names names;
    archive_entry *entry = reader.next();
    if (entry == nullptr)
      return std::nullopt;
    size = archive_entry_size(entry);
    const char *name = archive_entry_pathname(entry);
    return name != nullptr ? name : "";
  }

  int64_t size = 0;

private:
  int64_t produce(char *target, int64_t bytes) override {
    const int64_t count = reader.read(target, bytes);
    position += count;
    return count;
  }

  ArchiveReader reader;
  int64_t position = 0;
};

class Utf16Source : public Filter {
public:
  using Filter::Filter;

private:
  int64_t produce(char *target, int64_t bytes) override {
    if (decoded.empty()) {
      waiting += inner->read(block.data() + waiting, kBlockBytes - static_cast<int64_t>(waiting));
      decoded.resize(2 * kBlockBytes);
      char *in = block.data();
      char *out = decoded.data();
      size_t room = decoded.size();
      iconv(converter.get(), &in, &waiting, &out, &room);
      if (in == block.data() && waiting > 0)
        rt::fail("its UTF-16 text is damaged; save it as UTF-8");
      std::memmove(block.data(), in, waiting);
      decoded.resize(decoded.size() - room);
    }
    const size_t count = decoded.copy(target, bytes);
    decoded.erase(0, count);
    return static_cast<int64_t>(count);
  }

  std::unique_ptr<void, int (*)(iconv_t)> converter{iconv_open("UTF-8", "UTF-16"), iconv_close};
  std::string decoded;
  size_t waiting = 0; ///< Bytes at the start of `block`.
};

} // namespace

Utf8Names::Utf8Names() {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  previous = uselocale(utf8);
}

int64_t Source::fill(char *target, int64_t bytes) {
  int64_t done = 0;
  while (done < bytes && !ended) {
    const int64_t count = produce(target + done, bytes - done);
    ended = count == 0;
    done += count;
  }
  return done;
}

int64_t Source::read(void *target, int64_t bytes) {
  const auto known = static_cast<int64_t>(ahead.copy(static_cast<char *>(target), bytes));
  ahead.erase(0, known);
  const int64_t count = known + fill(static_cast<char *>(target) + known, bytes - known);
  consumed += count;
  return count;
}

void Source::skip(int64_t bytes) {
  const int64_t known = std::min(bytes, std::ssize(ahead));
  ahead.erase(0, known);
  int64_t left = bytes - known;
  if (left > 0 && seekAhead(left))
    left = 0;
  for (std::vector<char> block(std::min(left, kBlockBytes)); left > 0 && !ended;)
    left -= fill(block.data(), std::min(left, kBlockBytes));
  consumed += bytes - left;
}

std::string_view Source::peek(int64_t bytes) {
  if (const auto known = static_cast<int64_t>(ahead.size()); known < bytes) {
    ahead.resize(bytes);
    ahead.resize(known + fill(ahead.data() + known, bytes - known));
  }
  return std::string_view(ahead).substr(0, bytes);
}

std::unique_ptr<Source> openRawFile(const std::string &path) { return std::make_unique<FileSource>(path); }

std::unique_ptr<Source> openFile(const std::string &path) {
  std::unique_ptr<Source> file = openRawFile(path);
  const std::string_view start = file->peek(10);
  if (start.starts_with("\x1F\x8B"))
    return std::make_unique<GzipSource>(std::move(file));
  for (const auto &[magic, support] : {std::pair{"BZh"sv, &archive_read_support_filter_bzip2},
                                       std::pair{"\xFD\x37zXZ"sv, &archive_read_support_filter_xz},
                                       std::pair{"\x28\xB5\x2F\xFD"sv, &archive_read_support_filter_zstd}})
    if (start.starts_with(magic))
      return std::make_unique<CompressedSource>(std::move(file), support);
  return file;
}

std::unique_ptr<Source> decodeText(std::unique_ptr<Source> source) {
  const std::string_view start = source->peek(3);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    return std::make_unique<Utf16Source>(std::move(source));
  if (std::array<char, 3> mark{}; start == "\xEF\xBB\xBF")
    source->read(mark.data(), mark.size());
  return source;
}

TemporaryFile::TemporaryFile() {
  std::string name = std::filesystem::temp_directory_path() / "sdlc-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  requireTemporary(descriptor >= 0);
  unlink(name.c_str());
  file.reset(fdopen(descriptor, "w"));
  requireTemporary(file != nullptr);
}

void TemporaryFile::append(const void *data, int64_t bytes) {
  requireTemporary(std::cmp_equal(std::fwrite(data, 1, bytes, file.get()), bytes) && std::fflush(file.get()) == 0);
}

std::string TemporaryFile::path() const { return fmt::format("/proc/self/fd/{}", fileno(file.get())); }

SeekableFile::SeekableFile(Source &source, const std::string &origin, Progress &progress) : path(origin) {
  if (source.plainFile().descriptor >= 0)
    return;
  path = copy.emplace().path();
  std::vector<char> block(4 * kBlockBytes);
  while (const int64_t bytes = source.read(block.data(), std::ssize(block))) {
    copy->append(block.data(), bytes);
    progress.show(source.fractionRead());
  }
}

std::vector<std::string> listZip(const std::string &path) {
  std::vector<std::string> names;
  ZipSource zip(path);
  while (const std::optional<std::string> name = zip.advance())
    if (!name->ends_with('/') && !name->starts_with("__MACOSX/"))
      names.push_back(*name);
  return names;
}

ZipMember openZipMember(const std::string &path, const std::string &name) {
  auto zip = std::make_unique<ZipSource>(path);
  while (const std::optional<std::string> found = zip->advance()) {
    if (const int64_t bytes = zip->size; *found == name)
      return {std::move(zip), bytes};
  }
  rt::fail("it has no member {}", quote(name));
}

} // namespace sdlc::formats
