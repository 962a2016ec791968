#pragma once

// Where writers put bytes.

#include "runtime/formats/formats.h"

#include <functional>

struct archive;

namespace sdlc::formats {

/// A file being written: plain, compressed, or a zip archive.
class Sink {
public:
  /// `container` is empty, ".zip", or the extension of a compressor.
  Sink(const std::string &path, const std::string &container);
  /// Starts the next member of a zip archive.
  void beginMember(const std::string &name, int64_t bytes);
  void write(const void *data, int64_t bytes);
  void write(std::string_view text) { write(text.data(), std::ssize(text)); }
  void finish();

private:
  void check(int64_t status) const;

  std::unique_ptr<archive, int (*)(archive *)> handle;
};

/// An existing file whose bytes are written in any order. Several processes may each write their own.
class PositionedSink {
public:
  explicit PositionedSink(const std::string &path);
  PositionedSink(const PositionedSink &) = delete;
  ~PositionedSink();
  void write(int64_t offset, const void *data, int64_t bytes) const;
  void finish();

private:
  int descriptor;
};

/// Appends element `k` in the fewest digits that read back the same. A complex number's parts are separated by a
/// space, or with `algebraic` written as 1.0+2.0j.
void printElement(std::string &text, const Array &array, int64_t k, bool algebraic);
void printInteger(std::string &text, int64_t value);

/// Appends the text of the items [begin, end).
using Printer = std::function<void(std::string &text, int64_t begin, int64_t end)>;
/// Passes the text of items 0 to `count - 1` to `write`, in order. Threads print a range at a time.
void printText(int64_t count, const Printer &print, rt::Team &team, const std::function<void(std::string_view)> &write);

} // namespace sdlc::formats
