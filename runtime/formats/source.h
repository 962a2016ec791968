#pragma once

// Streams of bytes: files, what they decompress to, and members of zip archives.

#include "runtime/formats/request.h"

#include <clocale>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sdlc::formats {

class Source {
public:
  virtual ~Source() = default;

  /// Returns fewer than `bytes` only at the end, after any checksum has been verified.
  int64_t read(void *target, int64_t bytes);
  /// The next `bytes`, or all that remain, left to be read.
  std::string_view peek(int64_t bytes);
  /// Passes over `bytes`, or all that remain.
  void skip(int64_t bytes);
  /// How many bytes have been read or skipped.
  int64_t offset() const { return consumed; }
  /// How much of the file has been read, from 0 to 1; a half where its size is unknown.
  virtual double fractionRead() const = 0;

  struct PlainFile {
    int descriptor = -1;
    int64_t bytes = 0;
  };
  /// The descriptor is -1 unless these are the very bytes of a regular file.
  virtual PlainFile plainFile() const { return {}; }

protected:
  /// Reads at least one byte, or none at the end.
  virtual int64_t produce(char *target, int64_t bytes) = 0;

  /// Moves ahead without producing, if it can.
  virtual bool seekAhead(int64_t bytes) { return false; }

private:
  int64_t fill(char *target, int64_t bytes);

  std::string ahead;
  int64_t consumed = 0;
  bool ended = false;
};

/// A file's contents, decompressed if it is gzip, bzip2, xz or zstd.
std::unique_ptr<Source> openFile(const std::string &path);
/// A file's very bytes.
std::unique_ptr<Source> openRawFile(const std::string &path);
/// Text as UTF-8 without a byte-order mark.
std::unique_ptr<Source> decodeText(std::unique_ptr<Source> source);

/// A file in TMPDIR that has no name there, so that it cannot be left behind.
class TemporaryFile {
public:
  TemporaryFile();
  void append(const void *data, int64_t bytes);
  /// From which this process can read what has been appended.
  std::string path() const;

private:
  std::unique_ptr<FILE, int (*)(FILE *)> file{nullptr, std::fclose};
};

/// A path from which the contents of `source` can be read in any order. Unless they are a plain file's, they are copied
/// to a temporary file.
class SeekableFile {
public:
  SeekableFile(Source &source, const std::string &origin, Progress &progress);
  std::string path;

private:
  std::optional<TemporaryFile> copy;
};

/// libarchive converts members' names to the thread's locale, and refuses those that it cannot. This sets one that can.
class Utf8Names {
public:
  Utf8Names();
  Utf8Names(const Utf8Names &) = delete;
  ~Utf8Names() { uselocale(previous); }

private:
  locale_t previous;
};

/// The files of a zip archive, without folders and macOS's attribute files.
std::vector<std::string> listZip(const std::string &path);
struct ZipMember {
  std::unique_ptr<Source> source;
  int64_t bytes;
};
ZipMember openZipMember(const std::string &path, const std::string &name);

} // namespace sdlc::formats
