#pragma once

#include "runtime/formats/formats.h"

#include <fmt/format.h>

namespace sdlc {

/// Words of the form KIND=OUTPUT. KIND is a dtype and a rank or "sparse", as in float64/2. Results go by r0, r1 and so
/// on. An OUTPUT of "-" is not written.
struct Kinds {
  explicit Kinds(std::span<const std::string> words) {
    for (const std::string &word : words) {
      const size_t slash = word.find('/'), equals = word.find('=');
      const std::string rank = word.substr(slash + 1, equals - slash - 1);
      const bool sparse = rank == "sparse";
      wanted.push_back({formats::dtypeNamed(word.substr(0, slash)).value(), sparse ? 2 : std::stoi(rank), sparse});
      saved.push_back(word.substr(equals + 1) != "-");
      if (saved.back())
        outputs.add(fmt::format("r{}", wanted.size() - 1), word.substr(equals + 1), wanted.back());
    }
  }

  std::vector<formats::Wanted> wanted;
  std::vector<bool> saved;
  formats::Outputs outputs;
};

} // namespace sdlc
