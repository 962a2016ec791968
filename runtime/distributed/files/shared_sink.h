#pragma once

#include "runtime/distributed/files/result.h"
#include "runtime/formats/sink.h"

namespace sdlc::files {

/// An existing file that the ranks fill. Each writes its own bytes of a plain one that all can reach; otherwise rank 0
/// writes them all.
class SharedSink {
public:
  /// As formats::Sink.
  SharedSink(rt::Group &group, const std::string &path, const std::string &container);

  /// Adds each rank's bytes, in the order of the ranks.
  void append(std::string_view own);
  /// Adds bytes that all ranks know.
  void appendOnce(std::string_view common) { append(group.rank == 0 ? common : ""); }
  void append(const Sequence &sequence);
  /// Of a plain file: moves to where the next bytes go.
  void seek(int64_t offset) { end = offset; }
  /// Of a compressed file or an archive: runs on rank 0 alone.
  void withSink(const std::function<void(formats::Sink &)> &use);
  void finish();

private:
  void funnel(std::string_view own, std::span<const int64_t> bounds);

  void write(std::string_view bytes, int64_t pastEnd);

  rt::Group &group;
  bool direct;
  std::optional<formats::PositionedSink> plain;
  int64_t end = 0;
  std::optional<formats::Sink> sink;
};

} // namespace sdlc::files
