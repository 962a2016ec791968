// Loops with no global dependence, and some that only look so.
#include <sdlc/sdlc.h>
using namespace sdlc;

#define SLICES [[maybe_unused]] auto mid = slice(1, -1), lo = slice(0, -2), hi = slice(2, end), all = slice()

static Matrix<double> smooth(Matrix<double> u) {
  SLICES;
  u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
  return u;
}

static Matrix<double> heat(Matrix<double> u, Index steps) {
  for (auto t : range(steps))
    u = smooth(u);
  return u;
}

// Three time levels, a coefficient array and a factor that changes with the step.
static Matrix<double> wave(Matrix<double> u, Matrix<double> speed, Index steps) {
  Matrix<double> before = u;
  for (auto t : range(steps)) {
    Matrix<double> next = 2.0 * u - before + speed * (smooth(u) - u) / (1.0 + t);
    before = u;
    u = next;
  }
  return u;
}

// Staggered fields, updated in place one after another.
static Matrix<double> staggered(Matrix<double> h, Index steps) {
  auto next = slice(1, end), previous = slice(0, -1);
  SLICES;
  Matrix<double> down = zeros<double>(h.shape(0) + 1, h.shape(1)), across = zeros<double>(h.shape(0), h.shape(1) + 1);
  for (auto t : range(steps)) {
    down(mid, all) -= 0.5 * (h(next, all) - h(previous, all));
    across(all, mid) -= 0.5 * (h(all, next) - h(all, previous));
    h -= 0.5 * (down(next, all) - down(previous, all) + across(all, next) - across(all, previous));
  }
  return h;
}

// Reads two rows above and none below.
static Vector<float> upwind(Vector<float> v, Index steps) {
  for (auto t : range(steps))
    v(slice(2, end)) = 0.5f * v(slice(2, end)) + 0.25f * (v(slice(1, -1)) + v(slice(0, -2)));
  return v;
}

static Array<double, 3> cube(Array<double, 3> w, Index steps) {
  SLICES;
  for (auto t : range(steps))
    w(mid, mid, mid) = 0.25 * (w(lo, mid, mid) + w(hi, hi, mid) + w(mid, lo, hi) + w(lo, mid, lo));
  return w;
}

auto stencils(Matrix<double> u, Vector<float> v, Array<double, 3> w, Index steps) {
  return std::tuple{heat(u, steps), wave(u, 0.5 * u * u, steps), staggered(u, steps), upwind(v, steps), cube(w, steps)};
}
SDLC_EXPORT(stencils, inputs("u", "v", "w", "steps"), outputs("heat", "wave", "staggered", "upwind", "cube"));

// Insulated sides, a periodic top and bottom, and a source that moves down.
static Matrix<double> bounded(Matrix<double> u, Vector<double> source) {
  SLICES;
  for (auto t : range(source.shape(0))) {
    u = smooth(u);
    u(all, 0) = u(all, 1);
    u(0, all) = u(-2, all);
    u(-1, all) = u(1, all);
    u(t * 5 % u.shape(0), 2) += source(t);
  }
  return u;
}

// Looks at all rows only now and then, and leaves in the middle of a block.
static auto watched(Matrix<double> u, Index steps) {
  Scalar<double> total = 0.0;
  for (auto t : range(steps)) {
    u = smooth(u);
    if_then(t % 7 == 5, [&] { total += max(u * u); });
    break_if(t == 9);
  }
  return u + total;
}

static Matrix<double> shrinking(Matrix<double> u, Index steps) {
  SLICES;
  for (auto t : range(steps))
    u = u(lo, all) + 0.5 * u(hi, all);
  return u;
}

static Matrix<double> periodic(Matrix<double> u, Index steps) {
  for (auto t : range(steps))
    u = 0.25 * (roll(u, 1, 0) + roll(u, -2, 0) + roll(u, 1, 1) + u);
  return u;
}

// Each step reads one row from all others.
static Matrix<double> global(Matrix<double> u, Index steps) {
  SLICES;
  for (auto t : range(steps)) {
    Vector<double> row = 0.5 * u(1, all);
    u = smooth(u) - row;
  }
  return u;
}

auto edges(Matrix<double> u, Vector<double> source) {
  Index steps = source.shape(0);
  return std::tuple{bounded(u, source), watched(u, steps), shrinking(u, steps), periodic(u, steps), global(u, steps)};
}
SDLC_EXPORT(edges, inputs("u", "source"), outputs("bounded", "watched", "shrinking", "periodic", "global"));

// The two arrays have rows of one size, but other columns. The branch parts their sweeps.
auto unlike(Array<double, 3> w, Index steps) {
  SLICES;
  Array<double, 3> turned = transpose(w);
  for (auto t : range(steps)) {
    w(mid, mid, all) = 0.5 * (w(lo, hi, all) + w(hi, lo, all));
    if_then(t < 0, [&] { print("{}", sum(w)); });
    turned(mid, mid, all) = 0.5 * (turned(lo, hi, all) + turned(hi, lo, all));
  }
  return w + transpose(turned);
}
SDLC_EXPORT(unlike, inputs("w", "steps"), outputs("w"));

auto products(Sparse<double> A, Vector<double> b, Index steps) {
  Vector<double> jacobi = b, current = b, before = b, left = b, right = 2.0 * b;
  for (auto t : range(steps))
    jacobi += 0.25 * (b - matmul(A, jacobi));
  Scalar<double> weight = 1.0;
  for (auto t : range(steps)) {
    weight = 1.0 / (1.0 - 0.1 * weight);
    Vector<double> next = weight * (0.25 * matmul(A, current) - before) + before;
    before = current;
    current = next;
  }
  // One matrix, twice at one depth and once more at the next.
  for (auto t : range(steps)) {
    Vector<double> sum = 0.25 * matmul(A, left) + 0.125 * matmul(A, right);
    left = 0.25 * matmul(A, sum);
    right = sum;
  }
  return std::tuple{jacobi, current, left};
}
SDLC_EXPORT(products, inputs("A", "b", "steps"), outputs("jacobi", "chebyshev", "coupled"));

// Nothing says that the matrix is square, so the vector's extent may change.
auto powers(Sparse<double> A, Vector<double> b, Index steps) {
  for (auto t : range(steps))
    b = matmul(A, b);
  return b;
}
SDLC_EXPORT(powers, inputs("A", "b", "steps"), outputs("power"));

// Loops of products with more in them than vectors of one type.
auto ringed(Sparse<double> A, Vector<double> b, Index steps) {
  Index n = b.shape(0);
  Vector<double> masked = b, watched = b, chain = b, newest = b, placed = b, shifted = b;
  Vector<bool> isFree = b > 0.1;
  Vector<float> scale = astype<float>(0.5 + b);
  for (auto t : range(steps))
    masked = where(isFree, b + 0.25 * matmul(A, astype<double>(scale) * masked), 0.0);
  for (auto t : range(steps)) {
    watched = b + 0.25 * matmul(A, watched);
    Scalar<bool> ends = false;
    if_then(t % 3 == 2, [&] { ends = t > 4 && sum(matmul(A, watched)) > 0.0; });
    break_if(ends);
  }
  for (auto t : range(steps))
    chain = b + 0.5 * matmul(transpose(A), chain);
  // Only what no product reads may depend on the position.
  Vector<double> position = astype<double>(arange(n));
  Matrix<double> history = zeros<double>(steps, n);
  for (auto t : range(steps)) {
    newest = b - 0.5 * matmul(A, newest);
    history(t, slice()) = newest;
    placed += position * newest;
  }
  for (auto t : range(steps))
    shifted = 0.5 * matmul(A, roll(shifted, 1)) + b;
  return std::tuple{masked, watched, chain, history, placed, shifted};
}
SDLC_EXPORT(ringed, inputs("A", "b", "steps"), outputs("masked", "watched", "chain", "history", "placed", "shifted"));

auto failing(Matrix<double> u, Index steps) {
  for (auto t : range(steps)) {
    require(t < 5, "too many steps");
    u = smooth(u);
  }
  return u;
}
SDLC_EXPORT(failing, inputs("u", "steps"), outputs("u"));
