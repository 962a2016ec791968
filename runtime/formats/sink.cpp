#include "runtime/formats/sink.h"

#include "runtime/core/error.h"
#include "runtime/formats/elements.h"
#include "runtime/formats/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>

namespace sdlc::formats {
namespace {

template <class T> void printNumber(std::string &text, T value) {
  std::array<char, 32> digits;
  char *end = std::to_chars(digits.begin(), digits.end(), +value).ptr;
  text.append(digits.data(), end - digits.data());
  // The point tells other programs that the column is not of integers.
  if (std::is_floating_point_v<T> && std::all_of(digits.data(), end, [](char c) { return c <= '9' && c != '.'; }))
    text += ".0";
}

void requireWritten(bool done) {
  if (!done)
    rt::fail("cannot write it: {}", std::strerror(errno));
}

} // namespace

Sink::Sink(const std::string &path, const std::string &container) : handle(archive_write_new(), archive_write_free) {
  archive *writer = handle.get();
  if (container == ".zip") {
    check(archive_write_set_format_zip(writer));
    check(archive_write_zip_set_compression_store(writer));
  } else {
    check(archive_write_set_format_raw(writer));
    check(archive_write_add_filter(writer, container == ".gz"    ? ARCHIVE_FILTER_GZIP
                                           : container == ".bz2" ? ARCHIVE_FILTER_BZIP2
                                           : container == ".xz"  ? ARCHIVE_FILTER_XZ
                                           : container == ".zst" ? ARCHIVE_FILTER_ZSTD
                                                                 : ARCHIVE_FILTER_NONE));
  }
  if (container == ".gz") // Equal results give equal files.
    check(archive_write_set_filter_option(writer, "gzip", "timestamp", nullptr));
  check(archive_write_set_bytes_per_block(writer, 1 << 18));
  check(archive_write_set_bytes_in_last_block(writer, 1));
  check(archive_write_open_filename(writer, path.c_str()));
  if (container != ".zip")
    beginMember("data", 0);
}

void Sink::check(int64_t status) const {
  if (status >= 0)
    return;
  const int code = archive_errno(handle.get());
  const char *reason = code > 0 ? std::strerror(code) : archive_error_string(handle.get());
  rt::fail("cannot write it: {}", reason != nullptr ? reason : "unknown error");
}

void Sink::beginMember(const std::string &name, int64_t bytes) {
  const Utf8Names names;
  const std::unique_ptr<archive_entry, void (*)(archive_entry *)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), bytes);
  check(archive_write_header(handle.get(), entry.get()));
}

void Sink::write(const void *data, int64_t bytes) {
  constexpr int64_t kStep = 1 << 18;
  for (int64_t done = 0; done < bytes; done += kStep)
    check(archive_write_data(handle.get(), static_cast<const char *>(data) + done, std::min(kStep, bytes - done)));
}

void Sink::finish() { check(archive_write_close(handle.get())); }

PositionedSink::PositionedSink(const std::string &path) : descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)) {
  requireWritten(descriptor >= 0);
}

PositionedSink::~PositionedSink() {
  if (descriptor >= 0)
    close(descriptor);
}

void PositionedSink::write(int64_t offset, const void *data, int64_t bytes) const {
  for (int64_t done = 0, count = 0; done < bytes; done += count) {
    count = TEMP_FAILURE_RETRY(pwrite(descriptor, static_cast<const char *>(data) + done, bytes - done, offset + done));
    requireWritten(count > 0);
  }
}

// A network file system may report a full disk only now.
void PositionedSink::finish() { requireWritten(close(std::exchange(descriptor, -1)) == 0); }

void printInteger(std::string &text, int64_t value) { printNumber(text, value); }

void printElement(std::string &text, const Array &array, int64_t k, bool algebraic) {
  withPartType(array.dtype, [&]<class T>(T) {
    const T *parts = static_cast<const T *>(array.values);
    if (!isComplex(array.dtype))
      return printNumber(text, parts[k]);
    printNumber(text, parts[2 * k]);
    text += !algebraic ? " " : std::signbit(static_cast<double>(parts[2 * k + 1])) ? "" : "+";
    printNumber(text, parts[2 * k + 1]);
    text += algebraic ? "j" : "";
  });
}

void printText(int64_t count, const Printer &print, rt::Team &team,
               const std::function<void(std::string_view)> &write) {
  constexpr int64_t kItems = 1 << 15;
  std::vector<std::string> texts(team.size());
  for (int64_t done = 0; done < count; done += kItems * team.size()) {
    const auto threads = static_cast<int>(std::min<int64_t>(team.size(), (count - done + kItems - 1) / kItems));
    team.run(threads, [&](int thread) {
      std::string text = std::move(texts[thread]); // Its length changes often, so it must not share a cache line.
      text.clear();
      print(text, done + thread * kItems, std::min(count, done + (thread + 1) * kItems));
      texts[thread] = std::move(text);
    });
    for (int thread = 0; thread < threads; ++thread)
      write(texts[thread]);
  }
}

} // namespace sdlc::formats
