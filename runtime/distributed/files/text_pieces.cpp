#include "runtime/distributed/files/text_pieces.h"

#include "runtime/distributed/files/collectives.h"

#include <unistd.h>

namespace sdlc::files {
namespace {

using formats::Lines;
using formats::Source;

/// Some bytes of a plain file, or of `text`.
class PieceSource : public Source {
public:
  PieceSource(int descriptor, int64_t begin, int64_t end) : descriptor(descriptor), begin(begin), end(end) {}
  explicit PieceSource(std::string_view text) : text(text), end(std::ssize(text)) {}
  double fractionRead() const override { return static_cast<double>(done + 1) / static_cast<double>(end - begin + 1); }

private:
  int64_t produce(char *target, int64_t bytes) override {
    bytes = std::min(bytes, end - begin - done);
    const int64_t count = descriptor < 0 ? static_cast<int64_t>(text.copy(target, bytes, done))
                                         : TEMP_FAILURE_RETRY(pread(descriptor, target, bytes, begin + done));
    if (count < 0)
      rt::fail("cannot read it: {}", std::strerror(errno));
    done += count;
    return count;
  }

  std::string_view text;
  int descriptor = -1;
  int64_t begin = 0, end, done = 0;
};

/// The start of the first line at or after `byte`, which is positive.
int64_t lineStartFrom(Source::PlainFile file, int64_t byte) {
  PieceSource source(file.descriptor, byte - 1, file.bytes);
  for (std::string_view text; !(text = source.peek(1 << 12)).empty(); source.skip(std::ssize(text))) {
    if (const size_t at = text.find_first_of("\r\n"); at != std::string_view::npos) {
      source.skip(static_cast<int64_t>(at));
      return byte + source.offset() + (source.peek(2) == "\r\n" ? 1 : 0);
    }
  }
  return file.bytes;
}

class Rounds {
public:
  Rounds(rt::Group &group, Lines &lines, const PieceParser &parser)
      : lineCount(lines.count()), group(group), lines(lines), parser(parser) {}

  /// False if a failure may be only that a piece starts inside quotes; nothing is kept then.
  bool parseShares() {
    const Source::PlainFile file = lines.source.plainFile();
    const int64_t start = lines.offset();
    const auto cut = [&](int rank) {
      const int64_t bytes = evenCut(std::max<int64_t>(file.bytes - start, 0), rank, group.size);
      return bytes == 0 ? start : lineStartFrom(file, start + bytes);
    };
    return parseRound([&] { return PieceSource(file.descriptor, cut(group.rank), cut(group.rank + 1)); }, lines.quoted);
  }

  void parseStream(int threads) {
    const int chunks = std::max(4, 2 * threads);
    std::string piece, chunk;
    for (bool more = true; more;) {
      piece.clear();
      std::exception_ptr damage; // The lines before it come first, and may be at fault themselves.
      try {
        for (int k = 0; k < group.size * chunks && (more = lines.takeChunk(chunk)); ++k)
          if (k / chunks == group.rank)
            piece += chunk;
      } catch (...) {
        damage = std::current_exception();
      }
      parseRound([&] { return PieceSource(piece); }, false);
      group.together([&] {
        if (damage)
          std::rethrow_exception(damage);
      });
      more = allreduce(group, more ? 1 : 0, Merge::Max) == 1;
    }
  }

  int64_t lineCount;

private:
  /// A piece is first parsed as if it were the file's first. The first that fails is parsed again, in its true place.
  bool parseRound(const std::function<PieceSource()> &open, bool tentative) {
    int64_t ownLines = 0, ownItems = -1;
    const auto parse = [&](int64_t linesBefore, int64_t itemsBefore) {
      PieceSource source = open();
      Lines piece(source, lines.quoted, linesBefore);
      ownItems = parser.parse(piece, itemsBefore);
      ownLines = piece.count();
    };
    std::exception_ptr failure;
    try {
      parse(0, 0);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::vector<int64_t> items = group.allgather(ownItems), lineBounds = boundsOf(group, ownLines);
    if (tentative && std::ranges::min(items) < 0)
      return false;
    for (int rank = 0; rank < group.size; itemCount += items[rank++]) {
      if (items[rank] >= 0 && items[rank] <= parser.mostItems - itemCount)
        continue;
      group.together([&] {
        if (rank != group.rank)
          return;
        parse(lineCount + lineBounds[rank], itemCount);
        if (failure)
          std::rethrow_exception(failure);
        rt::fail("it changed while it was read");
      });
    }
    lineCount += lineBounds.back();
    parser.keep();
    return true;
  }

  rt::Group &group;
  Lines &lines;
  const PieceParser &parser;
  int64_t itemCount = 0;
};

} // namespace

int64_t parseInPieces(rt::Group &group, Lines &lines, const PieceParser &parser, int threads) {
  Rounds rounds(group, lines, parser);
  if (lines.source.plainFile().descriptor < 0 || !rounds.parseShares())
    rounds.parseStream(threads);
  return rounds.lineCount;
}

} // namespace sdlc::files
