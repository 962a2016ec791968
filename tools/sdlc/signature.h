#pragma once

#include "runtime/api/kernel.h"

#include <deque>
#include <string>
#include <vector>

namespace sdlc::tool {

/// The kernels that a source file exports, from the tracer's JSON. Their descriptions point into this object.
class Signatures {
public:
  Signatures(std::string source, const std::string &json);
  Signatures(const Signatures &) = delete;

  /// The kernel of that name; for "", the only one.
  sdlc_kernel choose(const std::string &name) const;
  const std::vector<sdlc_kernel> &all() const { return kernels; }

private:
  std::string source;
  std::deque<std::string> texts;
  std::deque<std::vector<sdlc_parameter>> tables;
  std::deque<std::vector<sdlc_option>> optionTables;
  std::vector<sdlc_kernel> kernels;
};

} // namespace sdlc::tool
