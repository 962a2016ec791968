#pragma once

#include "runtime/core/context.h"
#include "runtime/core/listener.h"
#include "runtime/program/plot.h"

#include <mutex>
#include <optional>

namespace sdlc::program {

/// While it lives, keeps what the kernels of a context report.
class Monitor : public rt::Listener {
public:
  Monitor(rt::Context &context, bool keepsHistory);
  Monitor(const Monitor &) = delete;
  ~Monitor() override { context.listener = nullptr; }

  void progress(std::string_view measure, int64_t iteration, double value) override;
  void complain(std::string message) override;

  /// Forgets an earlier call.
  void clear();
  /// Such as "iteration 120, residual 3.1e-05", or empty. Any thread may ask.
  std::string latest() const;
  /// A few thousand evenly spaced reports of each measure, and its last.
  std::vector<Curve> curves() const;
  /// The first.
  const std::optional<std::string> &complaint() const { return firstComplaint; }

private:
  struct History {
    Curve curve; ///< Each `stride`-th report.
    Curve::Point last{};
    int64_t reports = 0, stride = 1;
  };

  rt::Context &context;
  bool keepsHistory, isWatched;
  mutable std::mutex mutex;
  std::vector<History> histories;
  size_t current = 0;
  std::optional<std::string> firstComplaint;
};

} // namespace sdlc::program
