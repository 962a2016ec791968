// Kernels that pin down values, control flow and numerics. Both namespaces are in use, which must work.
#include <sdlc/sdlc.h>

#include <iterator>
#include <map>
using namespace std;
using namespace sdlc;

auto captures(Vector<double> a) {
  auto doubled = [&] {
    Vector<double> local = a;
    return local + a;
  }();
  auto sum = a + 1;
  auto head = a(0);
  Index stop = 1;
  auto part = slice(0, stop);
  Vector<double> copied = a, moved = std::move(copied);
  stop = 2;
  a *= 10;
  moved(0) = -1;
  return tuple{doubled, sum, head, a(part), moved};
}
SDLC_EXPORT(captures, inputs("a"), outputs("doubled", "sum", "head", "part", "moved"));

auto overlaps(Matrix<double> A, Vector<double> x, Index steps) {
  Vector<double> u = x;
  for (auto i : range(steps)) {
    x = matmul(A, x);
    u(slice(1, end)) = u(slice(0, -1));
    A = transpose(A);
    A(0) += A(slice(), 0);
  }
  return tuple{A, x, u};
}
SDLC_EXPORT(overlaps, inputs("A", "x", "steps"), outputs("A", "x", "u"));

auto visits(Index start, Index stop, Index step) {
  Vector<int64_t> seen;
  for (auto i : range(start, stop, step))
    seen = append(seen, i);
  return seen;
}
SDLC_EXPORT(visits, inputs("start", "stop", "step"), outputs("seen"));

auto exits(Index n, Index limit) {
  Index total = 0, after = 0;
  Vector<int64_t> grown;
  for (auto i : range(n)) {
    for (auto j : range(n)) {
      if_then((i + j) % 2 == 0,
              [&] {
                total += j;
                if_then(total > limit, [&] { break_if(j > 1); });
                grown = append(grown, total);
              },
              [&] { break_if(j > i + 2); });
      after += 1;
    }
    break_if(total > 3 * limit);
    after += 100;
  }
  return tuple{total, after, grown};
}
SDLC_EXPORT(exits, inputs("n", "limit"), outputs("total", "after", "grown"));

// The new elements are made in another order than the old ones, in an inner loop that may end before or after.
auto replaces_container(Vector<double> a, Index n) {
  vector<Vector<double>> v{a, a(slice(1, end)), -a};
  auto rotated = [](const vector<Vector<double>> &old) {
    vector<Vector<double>> next;
    next.reserve(3);
    for (int k : {0, 2, 1})
      next.insert(begin(next), old[k] + k);
    return next;
  };
  for (auto i : range(n)) {
    for (auto j : range(n)) {
      break_if(j > i + 1);
      v = rotated(v);
      break_if(j == 2);
    }
    v[0] *= 2;
  }
  return v;
}
SDLC_EXPORT(replaces_container, inputs("a", "n"), outputs("v0", "v1", "v2"));

// Each plain C++ variable here is local to a body, set before it is read, or never read again.
auto harmless_host_state(Scalar<double> x, Index n) {
  int k = 0;
  double scratch = 0;
  bool wasTraced = false;
  vector<double> weights;
  for (auto i : range(n)) {
    int count = 0;
    map<string, double> named{{"a key that is too long to be stored in place", 1}};
    weights.assign({1, 2, 3});
    for (k = 0; k < 3; ++k) {
      scratch = weights[k] + ++count + begin(named)->second;
      if_then(i > k, [&] {
        x += scratch;
        wasTraced = true;
      });
    }
  }
  for (k = 0; k < 2; ++k)
    x *= 2;
  return x + *prev(end(weights = {5}));
}
SDLC_EXPORT(harmless_host_state, inputs("x", "n"), outputs("x"));

void speaks(Vector<double> x, Index n) {
  for (auto i : range(n))
    print("step {} of {}: {{", i, "all", x(i), "}");
  print(make_complex(x(0), 2), true);
  require(x > 0, "x must be positive, but its least element is {}", min(x));
}
SDLC_EXPORT(speaks, inputs("x", "n"));

auto long_sums(Vector<float> one, Index n) {
  auto column = broadcast_to(concat({one, one}), n, 2);
  return concat({sum(column, 0), sum(transpose(column), 1), sum(column, keepdims)(0) / 2});
}
SDLC_EXPORT(long_sums, inputs("one", "n"), outputs("sums"));

auto spreads(Matrix<double> X) { return tuple{var(X), var(X, 0), var(X, 1)}; }
SDLC_EXPORT(spreads, inputs("X"), outputs("all", "columns", "rows"));

auto extremes(Vector<float> x) { return tuple{min(x), max(x), argmin(x), argmax(x)}; }
SDLC_EXPORT(extremes, inputs("x"), outputs("min", "max", "argmin", "argmax"));

auto distances(Matrix<double> X) {
  auto squares = sum(X * X, 1, keepdims);
  auto gram = squares + transpose(squares) - 2 * matmul(X, transpose(X));
  return tuple{gram, sqrt(maximum(gram, 0)), where(gram > 0, sqrt(gram), 0)};
}
SDLC_EXPORT(distances, inputs("X"), outputs("gram", "clamped", "chosen"));

auto beyond_int32(Index n) {
  auto i = arange(n);
  return tuple{count_nonzero(i >= 5), max(i), i(-1)};
}
SDLC_EXPORT(beyond_int32, inputs("n"), outputs("count", "max", "last"));

// Each of these lines fails for one value of `which`.
auto checks(Matrix<double> A, Vector<double> b, Vector<int64_t> J, Index which) {
  Scalar<double> r;
  if_then(which == 0, [&] { r = sum(matmul(A, b)); });
  if_then(which == 1, [&] { r = sum(A + A(slice(), slice(0, 1))); });
  if_then(which == 2, [&] { r = b(b.size()); });
  if_then(which == 3, [&] { r = sum(b(J)); });
  if_then(which == 4, [&] { add_at(b, -J - 1, 1); });
  if_then(which == 5, [&] { r = sum(zeros(-which)); });
  if_then(which == 6, [&] { r = sum(reshape(A, 4, -1)); });
  if_then(which == 7, [&] { r = max(b(b > 100)); });
  if_then(which == 8, [&] { r = sum(b(slice(0, 2, which - 8))); });
  if_then(which == 9, [&] { A(0) = b; });
  if_then(which == 10, [&] { r = sum(b(A(0) > 0)); });
  if_then(which == 11, [&] { r = sum(concat({A, transpose(A)})); });
  return r + sum(A) + sum(b);
}
SDLC_EXPORT(checks, inputs("A", "b", "J", "which"), outputs("r"));
