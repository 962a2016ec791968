#include "runtime/formats/lines.h"

#include "runtime/core/error.h"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <utility>

namespace sdlc::formats {
namespace {

#ifdef SDLC_FUZZING
constexpr size_t kChunkBytes = 128; // Short inputs then span several.
#else
/// With what it parses to, a chunk stays in a core's own cache.
constexpr size_t kChunkBytes = 1 << 18;
#endif
/// An opening quote with no partner this far ahead is taken for an ordinary character.
constexpr size_t kLongestQuotation = 1 << 22;

void normalizeLineEnds(std::string &text) {
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1))
    text[at] = text[at + 1] == '\n' ? ' ' : '\n';
}

int64_t countIn(std::string_view text, char wanted) {
  int64_t total = 0;
  for (size_t begin = 0; begin < text.size(); begin += 192) {
    uint8_t count = 0; // A byte, so that the loop fills vectors.
    for (const char c : text.substr(begin, 192))
      count += c == wanted;
    total += count;
  }
  return total;
}

/// Parses and commits a chunk that failed one line at a time, to learn which line is at fault.
void replay(LineParser &parser, std::string_view chunk, int64_t linesBefore) {
  const char *p = chunk.data();
  try {
    while (p != chunk.end()) {
      const char *next = parser.parseLine(p, chunk.end());
      parser.check();
      parser.commit(1);
      p = next;
    }
  } catch (const rt::Error &error) {
    failAtLine(linesBefore + countIn({chunk.data(), p}, '\n') + 1, error.what());
  }
}

bool succeeds(const std::function<void()> &step) {
  try {
    step();
    return true;
  } catch (const rt::Error &) {
    return false;
  }
}

} // namespace

void failAtLine(int64_t line, std::string_view message) { rt::fail("line {}: {}", line, message); }

const char *nextLine(const char *p, const char *end) {
  return *p == '\n' ? p + 1 : static_cast<const char *>(std::memchr(p, '\n', end - p)) + 1;
}

/// The length of the longest start of `text` that is whole lines; a CR at the very end may be half of a CRLF.
size_t Lines::lastBoundary(std::string_view text) const {
  const auto before = [&](size_t end) { return text.substr(0, end).find_last_of("\r\n") + 1; };
  size_t boundary = before(text.size() - (text.ends_with('\r') ? 1 : 0));
  if (!quoted || text.size() > kLongestQuotation)
    return boundary;
  for (int64_t quotes = countIn(text.substr(0, boundary), '"'); quotes % 2 != 0;) {
    const size_t earlier = before(boundary - 1);
    quotes -= countIn(text.substr(earlier, boundary - earlier), '"');
    boundary = earlier;
  }
  return boundary;
}

bool Lines::readChunk(std::string &chunk) {
  size_t filled = partialLine.size();
  chunk.resize(std::max(kChunkBytes, 2 * filled));
  partialLine.copy(chunk.data(), filled);
  partialLine.clear();
  while (true) {
    filled += source.read(chunk.data() + filled, static_cast<int64_t>(chunk.size() - filled));
    if (filled < chunk.size()) {
      chunk.resize(filled);
      if (filled > 0 && chunk.back() != '\n') {
        chunk += '\n';
        addedLineEnd = true;
      }
      return filled > 0;
    }
    if (const size_t boundary = lastBoundary(chunk); boundary > 0) {
      partialLine.assign(chunk, boundary);
      chunk.resize(boundary);
      return true;
    }
    chunk.resize(2 * filled);
  }
}

std::string_view Lines::ahead() {
  if (position == current.size()) {
    readChunk(current);
    normalizeLineEnds(current);
    position = 0;
  }
  return std::string_view(current).substr(position);
}

void Lines::gather(int64_t count) {
  for (std::string more; countIn(ahead(), '\n') < count && readChunk(more); current += more)
    normalizeLineEnds(more);
}

void Lines::skip(size_t bytes) {
  linesRead += countIn(std::string_view(current).substr(position, bytes), '\n');
  position += bytes;
}

std::optional<std::string_view> Lines::next() {
  const std::string_view text = ahead();
  if (text.empty())
    return std::nullopt;
  const size_t length = text.find('\n');
  skip(length + 1);
  return text.substr(0, length);
}

int64_t Lines::offset() const {
  const auto waiting = static_cast<int64_t>(partialLine.size() + current.size() - position);
  return source.offset() - std::max<int64_t>(waiting - (addedLineEnd ? 1 : 0), 0);
}

bool Lines::takeChunk(std::string &chunk) {
  if (position == current.size())
    return readChunk(chunk);
  chunk.assign(current, std::exchange(position, current.size()));
  return true;
}

void Lines::parseRest(const Request &request, const std::function<std::unique_ptr<LineParser>()> &makeParser) {
  // A thread takes a ticket with its chunk, and waits only for threads that hold earlier ones and so are running.
  std::mutex readMutex, commitMutex;
  std::condition_variable committed;
  int64_t tickets = 0, turn = 0;
  std::atomic<bool> failed = false;

  const auto parseChunks = [&] {
    std::unique_ptr<LineParser> parser = makeParser();
    for (std::string chunk; !failed;) {
      std::unique_lock reading(readMutex);
      if (failed || !takeChunk(chunk))
        return;
      const int64_t ticket = tickets++;
      const double fraction = source.fractionRead();
      reading.unlock();

      normalizeLineEnds(chunk);
      const int64_t lineCount = countIn(chunk, '\n');
      const bool parsed = succeeds([&] {
        for (const char *p = chunk.data(), *end = p + chunk.size(); p != end;)
          p = parser->parseLine(p, end);
      });

      std::unique_lock committing(commitMutex);
      committed.wait(committing, [&] { return turn == ticket || failed; });
      if (failed)
        return;
      if (parsed && succeeds([&] { parser->check(); })) {
        parser->commit(fraction);
      } else {
        parser = makeParser();
        replay(*parser, chunk, linesRead);
      }
      linesRead += lineCount;
      request.progress.show(fraction);
      ++turn;
      committed.notify_all();
    }
  };
  request.team.run(source.peek(1).empty() ? 1 : request.team.size(), [&](int) {
    try {
      parseChunks();
    } catch (...) {
      const std::scoped_lock lock(commitMutex);
      const bool first = !failed.exchange(true);
      committed.notify_all();
      if (first)
        throw;
    }
  });
}

} // namespace sdlc::formats
