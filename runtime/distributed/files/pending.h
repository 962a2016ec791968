#pragma once

// An input between the two steps of reading, and what can be done to it before its layout is known.

#include "runtime/distributed/files/spread_matrix.h"
#include "runtime/formats/identify.h"

namespace sdlc::files {

/// One call of `open`. Its inputs keep it, as some read the file only later.
struct Reading {
  Reading(rt::Group &group, formats::Spec spec, std::span<const formats::Wanted> wanted, rt::Team &team)
      : group(group), team(team), spec(std::move(spec)), wanted(wanted.begin(), wanted.end()) {}
  Reading(const Reading &) = delete;

  rt::Group &group;
  rt::Team &team;
  formats::Spec spec;
  std::vector<formats::Wanted> wanted;
  formats::Progress progress;
  formats::Request request{spec, wanted, team, progress};
  std::optional<formats::TemporaryFile> pipeCopy;
  std::string contents = spec.path;
  formats::OpenFile file;
};

struct Pending {
  std::vector<int64_t> shape;
  /// Of a dense array. All ranks call it, once.
  std::function<Array(const Box &)> take;
  std::optional<SpreadMatrix> sparse;
  bool transposed = false; ///< `sparse` is the transpose of the matrix.
  std::shared_ptr<Reading> reading;
};

Pending pendingOf(rt::Group &group, std::vector<int64_t> shape, Spread elements);
Pending pendingOf(SpreadMatrix matrix);

/// Arrays that the ranks read in runs of rows.
class RowCollector {
public:
  explicit RowCollector(rt::Group &group) : group(group) {}
  /// Adds each rank's rows, in the order of the ranks. It uses them up.
  void append(const Array &piece);
  /// After at least one `append`. A sparse matrix is as wide as its widest piece.
  Pending finish() &&;

private:
  rt::Group &group;
  std::vector<int64_t> shape; ///< With this rank's rows alone.
  std::optional<Spread> dense;
  std::optional<SpreadMatrix> sparse;
};

/// As formats::transpose of a dense array, which it uses up as it goes.
Array reverseAxes(const Array &array, rt::Team &team);

// As their namesakes in runtime/formats.
Pending transpose(Pending array, const Reading &reading);
Pending takeGenes(Pending matrix, const formats::Genes &genes, const Reading &reading);
/// A sparse result is not `transposed`.
Pending adapt(Pending array, const formats::Wanted &wanted, const Reading &reading);

} // namespace sdlc::files
