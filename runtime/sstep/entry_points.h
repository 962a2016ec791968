// What s-step loops call through `sdl.host`. No answer depends on a timing or on the rank.
#pragma once

#include "runtime/core/context.h"

namespace sdlc::rt {
extern "C" {

// Each of these describes a loop of at most `count` iterations, whose arrays are split into `parts`. Its vectors have
// `length` elements, and its operators or data take `bytes`. An iteration waits for `rounds` sums, one after another,
// and has `guarded` products that need the guard. A basis for s steps has `fixedRows + s * rowsPerStep` vectors.
// The answer is s, which is 1 for the classical loop.

/// A basis of powers in `period` phases, of `chains` sources. An iteration's operators make `exchanges` with
/// neighbours, and `collectives` as long as a vector. With `rings`, one deep exchange may serve a whole block.
/// answers.h says what this answer holds beside s.
int64_t sdlc_rt_choose_powers(const Context *context, int64_t parts, int64_t count, double length, double fixedRows,
                              double bytes, int64_t rounds, int64_t guarded, double rowsPerStep, int64_t period,
                              int64_t chains, int64_t exchanges, int64_t rings, int64_t collectives);

/// A basis of sampled rows or columns. A step computes `batched` elements from its samples alone, of which all ranks
/// need `fetched`, and `narrow` others. Each rank needs a copy of `copiedBytes` of the data.
/// With `isOneStep`, an outer loop carries the data. The whole loop is then part of one of that loop's steps, and the
/// user's s does not cut it.
int64_t sdlc_rt_choose_samples(const Context *context, int64_t parts, int64_t count, double length, double fixedRows,
                               double bytes, int64_t rounds, int64_t guarded, double rowsPerStep, double batched,
                               double fetched, double narrow, double copiedBytes, int64_t isOneStep);

/// A constant basis. Gives 1, or 2 plus the number of classical iterations to run before building it.
int64_t sdlc_rt_choose_hoisting(const Context *context, int64_t parts, int64_t count, double length, double fixedRows,
                                double bytes, int64_t rounds, int64_t guarded, int64_t mayExit);

/// 1 if each rank should keep a copy of a sparse matrix that is split into `parts`, rather than fetch samples from it.
int64_t sdlc_rt_copies_entries(const Context *context, int64_t parts, int64_t entries);

/// Counts a block that completed some of its `planned` steps, and gives the next one's length, at most `s`.
int64_t sdlc_rt_count_block(Context *context, int64_t s, int64_t planned, int64_t completed);
void sdlc_rt_count_fallback(Context *context, int64_t steps);

/// The guard's K for a block of powers that starts at iteration `counter`, and whose Ritz values lie in centre +- half.
/// The loop's type has so many `bits`, and an iteration raises the polynomials' degree by `degree`.
double sdlc_rt_limit_for_powers(const Context *context, int64_t bits, int64_t degree, int64_t counter, double centre,
                                double half);

/// The members of a Recurrence.
double sdlc_rt_recurrence_up(const Context *context, double half);
double sdlc_rt_recurrence_shift(const Context *context, double centre, double half, int64_t damped, int64_t chain,
                                int64_t level);
double sdlc_rt_recurrence_down(const Context *context, double centre, double half, int64_t damped, int64_t chain,
                               int64_t level);

/// Gives `extent` back. An axis that gets its extent from the host is never split.
int64_t sdlc_rt_whole_extent(const Context *context, int64_t extent);
}
} // namespace sdlc::rt
