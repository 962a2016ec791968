#pragma once

#include "runtime/formats/lines.h"

namespace sdlc::formats {

/// Whether the first lines of `text` have INDEX:VALUE pairs.
bool looksLikeLibsvm(std::string_view text);

/// A wanted vector gets the labels. The first wanted matrix gets the features, and a second the labels of a multilabel
/// file, with a one at (row, label).
class LibsvmReader {
public:
  explicit LibsvmReader(const Request &request);
  /// Of any run of the lines. A matrix is only as wide as those need.
  std::vector<Array> readRows(Lines &lines) const;
  /// Takes the whole file's.
  static void requireSamples(int64_t count);

  struct Settings {
    std::optional<Wanted> features, labels;
    int64_t firstIndex;
    std::optional<int64_t> featureCount;
  };

private:
  const Request &request;
  Settings settings;
  std::vector<bool> wantsFeatures;
};

std::vector<Array> readLibsvm(Source &source, const Request &request);

} // namespace sdlc::formats
