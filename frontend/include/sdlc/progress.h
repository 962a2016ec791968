#pragma once

// What a kernel tells the program that runs it, beside its results. Callers of the C interface hear none of it.

#include "sdlc/control_flow.h"
#include "sdlc/core/kernel.h"
#include "sdlc/elementwise.h"

namespace sdlc {

/// Reports where an iteration stands, for a terminal and for `--plot`. Where nobody could look, it is not traced.
inline void progress(const Index &iteration, const std::string &measure, const Scalar<double> &value) {
  if (core::variant().asksProgress())
    print(core::kProgressMark + core::escapeBraces(measure) + "{}{}", iteration, value);
}

/// As `require`, but the kernel runs on. The program saves its results, shows the first such message and exits with 1.
template <Operand C, ScalarLike... X> void expect(const C &condition, const std::string &message, const X &...values) {
  if_then(logical_not(condition), [&] { print(core::kComplaintMark + message, values...); });
}

} // namespace sdlc
