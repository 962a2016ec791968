#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace sdlc::program {

/// One measure of a kernel's progress. An iteration that is lower than the one before it starts a new stretch.
struct Curve {
  struct Point {
    int64_t iteration;
    double value;
  };
  std::string measure;
  std::vector<Point> points;
};

/// Draws the curves against their iterations; on a logarithmic scale, unless that hides values or spans under a decade.
std::string plotSvg(const std::string &title, std::span<const Curve> curves);

} // namespace sdlc::program
