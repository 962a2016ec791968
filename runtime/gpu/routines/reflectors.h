// Householder's reflectors I - tau v v^H, with a real tau and v[0] = 1. Only device code includes this.
#pragma once

#include "runtime/gpu/routines/crew.h"

namespace sdlc::rt::gpu {

/// Overwrites x[0] with the multiple of e1 to which the reflector takes x, and the rest of x with that of v. A whole
/// warp calls this, and its first group does the work.
template <class T> SDLC_INLINE void makeReflector(Group group, T *x, int64_t count, double &tau) {
  syncWarp();
  if (laneNumber() >= group.size())
    count = 0;
  const T first = count > 0 ? x[0] : T{0};
  Word extent = 0;
  group.forEach(0, count, [&](int64_t i) { extent = greater(extent, extentOf(x[i])); });
  const Scale scale(group.largest(extent));
  double squares = 0;
  group.forEach(0, count, [&](int64_t i) { squares += squared(x[i] * scale.down); });
  const double length = sqrt(group.sum(squares)), lead = modulus(first * scale.down);
  syncWarp();
  const T phase = lead == 0 ? T{1} : first * scale.down / lead, factor = conjugate(phase) / (lead + length);
  if (length != 0)
    group.forEach(0, count,
                  [&](int64_t i) { x[i] = i == 0 ? phase * (-length * scale.up) : x[i] * scale.down * factor; });
  if (laneNumber() == 0)
    tau = length == 0 ? 0 : 1 + lead / length;
}

/// The QR factorization of a matrix, which is overwritten by R and the reflectors. A group takes each column.
template <class T> struct Reflections {
  SDLC_INLINE Reflections(const Crew &crew, ColumnMajor<T> a, double *taus, int64_t steps)
      : crew(crew), a(a), taus(taus), steps(steps), group(Group::forLength(a.rows)) {}

  /// The group that updates the next column makes its reflector at once, so a step needs one barrier.
  SDLC_INLINE void triangularize(int64_t columns) const {
    for (int64_t next = 0; next <= steps; ++next) {
      if (next > 0)
        crew.share(group, columns - next, [&](int64_t j, bool active) { reflect(next - 1, a, next + j, active); });
      if (crew.rank < kLanes && next < steps)
        makeReflector(group, &a(next, next), a.rows - next, taus[next]);
      crew.sync();
    }
  }

  /// Scaling Q's columns by these, and R's rows by their conjugates, makes R's diagonal real and not negative.
  SDLC_INLINE T phase(int64_t k) const { return k < steps ? phaseOf(a(k, k)) : T{1}; }

  /// Sets `q` to the product of that Q and all `element(i, j)`, which are zero below the diagonal if `triangular`.
  template <class Element>
  SDLC_INLINE void apply(ColumnMajor<T> q, int64_t columns, bool triangular, Element element) const {
    crew.share(group, columns, [&](int64_t j, bool active) {
      group.forEach(0, active ? a.rows : 0, [&](int64_t i) {
        const T value = element(i, j);
        q(i, j) = value == T{0} ? value : phase(i) * value;
      });
      const int64_t lastOfWarp = j | ((kLanes >> group.bits) - 1);
      for (int64_t k = triangular ? lesser(steps - 1, lastOfWarp) : steps - 1; k >= 0; --k)
        reflect(k, q, j, active);
    });
    crew.sync();
  }

  const Crew &crew;
  ColumnMajor<T> a;
  double *taus;
  int64_t steps;
  Group group;

private:
  SDLC_INLINE void reflect(int64_t k, ColumnMajor<T> x, int64_t j, bool active) const {
    const int64_t end = active ? a.rows : 0;
    T projection = 0;
    group.forEach(k, end, [&](int64_t i) { projection += i == k ? x(i, j) : conjugate(a(i, k)) * x(i, j); });
    projection = group.sum(projection) * taus[k];
    group.forEach(k, end, [&](int64_t i) { x(i, j) -= i == k ? projection : a(i, k) * projection; });
  }
};

} // namespace sdlc::rt::gpu
