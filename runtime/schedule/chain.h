// Time tiles. The sweeps of a loop with no global dependence are collected, and then run as one wavefront.
#pragma once

#include "runtime/schedule/division.h"

namespace sdlc::rt {

/// Gives a sweep its results' buffers and puts it off until `sdlc_rt_flush` at the latest. Returns false, having done
/// nothing, where it should run at once.
bool defer(Context &context, const SweepPlan &plan, Slot *frame, const Survey &found, const Division &division);

} // namespace sdlc::rt
