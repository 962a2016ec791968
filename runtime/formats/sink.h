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

/// Appends element `k` in the fewest digits that read back the same. A complex number's parts are separated by a
/// space, or with `algebraic` written as 1.0+2.0j.
void printElement(std::string &text, const Array &array, int64_t k, bool algebraic);
void printInteger(std::string &text, int64_t value);

/// Writes the text of items 0 to `count - 1`, which threads print a range at a time.
void writeText(Sink &sink, int64_t count, rt::Team &team,
               const std::function<void(std::string &text, int64_t begin, int64_t end)> &print);

} // namespace sdlc::formats
