#pragma once

#include "runtime/formats/formats.h"
#include "runtime/program/options.h"

namespace sdlc::program {

/// Which results go to which files. The rest are summarised.
class Destinations {
public:
  /// Refuses unknown results, and files that could not be written.
  Destinations(const sdlc_kernel &kernel, const RunOptions &options);

  bool isSaved(size_t position) const;
  /// Of a kernel's results, those that `files` expects.
  template <class Result> std::vector<Result> select(const std::vector<Result> &results) const {
    std::vector<Result> chosen;
    for (size_t position : saved)
      chosen.push_back(results[position]);
    return chosen;
  }

  formats::Outputs files;

private:
  void add(size_t position, const std::string &spec);

  const sdlc_kernel &kernel;
  std::vector<size_t> saved;
};

} // namespace sdlc::program
