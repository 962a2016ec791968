#include "runtime/program/monitor.h"

#include "runtime/program/ticker.h"

#include <fmt/format.h>

#include <algorithm>

namespace sdlc::program {

constexpr size_t kMostPoints = 4096;

Monitor::Monitor(rt::Context &context, bool keepsHistory)
    : context(context), keepsHistory(keepsHistory), isWatched(Ticker::isWatched()) {
  context.listener = this;
}

void Monitor::progress(std::string_view measure, int64_t iteration, double value) {
  if (!keepsHistory && !isWatched)
    return;
  const std::scoped_lock lock(mutex);
  current = std::ranges::find(histories, measure,
                              [](const History &known) -> std::string_view { return known.curve.measure; }) -
            histories.begin();
  if (current == histories.size())
    histories.push_back({{std::string(measure)}});
  History &history = histories[current];
  history.last = {iteration, value};
  if (!keepsHistory || history.reports++ % history.stride != 0)
    return;
  std::vector<Curve::Point> &points = history.curve.points;
  if (points.size() == kMostPoints) {
    for (size_t k = 0; k < kMostPoints / 2; ++k)
      points[k] = points[2 * k];
    points.resize(kMostPoints / 2);
    history.stride *= 2;
  }
  points.push_back(history.last);
}

void Monitor::complain(std::string message) {
  if (!firstComplaint)
    firstComplaint = std::move(message);
}

void Monitor::clear() {
  const std::scoped_lock lock(mutex);
  histories.clear();
  firstComplaint.reset();
}

std::string Monitor::latest() const {
  const std::scoped_lock lock(mutex);
  if (histories.empty())
    return "";
  const History &history = histories[current];
  return fmt::format("iteration {}, {} {:.3g}", history.last.iteration, history.curve.measure, history.last.value);
}

std::vector<Curve> Monitor::curves() const {
  std::vector<Curve> all;
  for (const History &history : histories) {
    all.push_back(history.curve);
    if ((history.reports - 1) % history.stride != 0)
      all.back().points.push_back(history.last);
  }
  return all;
}

} // namespace sdlc::program
