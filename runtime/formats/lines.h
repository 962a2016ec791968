#pragma once

// Text cut into chunks of whole lines, which threads parse side by side.

#include "runtime/formats/request.h"
#include "runtime/formats/source.h"

#include <functional>

namespace sdlc::formats {

/// One thread's part of a reader.
class LineParser {
public:
  virtual ~LineParser() = default;
  /// Parses the line at `p` into the parser's own buffers, and returns where the next starts. `end[-1]` is '\n'.
  virtual const char *parseLine(const char *p, const char *end) = 0;
  /// Fails if the lines in those buffers cannot follow the ones committed.
  virtual void check() const {}
  /// Moves the buffers to the shared result. Calls come one at a time, in file order, and a failure ends the read.
  virtual void commit(double fractionRead) = 0;
};

[[noreturn]] void failAtLine(int64_t line, std::string_view message);

/// Where the line after the one at `p` starts.
const char *nextLine(const char *p, const char *end);

/// Lines end in LF, CRLF or CR. Parsers see each end as '\n', with a space in place of a CRLF's CR.
class Lines {
public:
  /// With `quoted`, a chunk does not end between a pair of double quotes. The source may be a later part of a file.
  explicit Lines(Source &source, bool quoted = false, int64_t linesBefore = 0)
      : source(source), quoted(quoted), linesRead(linesBefore) {}

  /// Some whole lines from the current position on; empty at the end.
  std::string_view ahead();
  /// Makes `ahead()` hold at least `count` lines, or all that remain.
  void gather(int64_t count);
  /// Passes over the start of `ahead()`.
  void skip(size_t bytes);
  /// Reads one line, which is followed in memory by its '\n'.
  std::optional<std::string_view> next();
  /// How many lines are behind.
  int64_t count() const { return linesRead; }

  /// Where the current position is in the source.
  int64_t offset() const;
  /// The next few whole lines, for another Lines to read; they are not counted. False at the end.
  bool takeChunk(std::string &chunk);

  /// Parses all the remaining lines. A failure names the first line that has one.
  void parseRest(const Request &request, const std::function<std::unique_ptr<LineParser>()> &makeParser);

  Source &source;
  const bool quoted;

private:
  bool readChunk(std::string &chunk);
  size_t lastBoundary(std::string_view text) const;
  std::string current;
  size_t position = 0; ///< In `current`.
  std::string partialLine;
  int64_t linesRead;
  bool addedLineEnd = false; ///< The source's last line has none.
};

} // namespace sdlc::formats
