// Lesson 2: compiled control flow.
//   sdlc run examples/02_loops_and_branches.cpp start=97
// Your C++ runs once, to record the program. A plain `for` or `if` is therefore decided then. For what depends on the
// inputs there are range, break_if and if_then.
#include <sdlc/sdlc.h>
using namespace sdlc;

// Newton's iteration on all elements at once. Variables that a loop assigns to are carried to its next iteration.
Vector<double> square_roots(Vector<double> a) {
  Vector<double> x = a;
  for (auto i : range(100)) {
    auto next = 0.5 * (x + a / x);
    break_if(max(abs(next - x) / x) < 1e-15);
    x = next;
  }
  return x;
}

// Halve an even number, or triple an odd one and add 1, until 1 is reached. An array may grow in a loop.
Vector<int64_t> collatz_path(Index n) {
  Vector<int64_t> path = zeros<int64_t>(1) + n;
  for (auto i : range(10000)) {
    break_if(n == 1);
    if_then(n % 2 == 0, [&] { n = floor_divide(n, 2); }, [&] { n = 3 * n + 1; });
    path = concat({path, zeros<int64_t>(1) + n});
  }
  return path;
}

auto loops_and_branches(Index start) {
  require(start >= 1, "start must be positive");
  auto path = collatz_path(start);
  require(path(-1) == 1, "the path ends at 1");

  auto roots = square_roots(astype<double>(path));
  require(max(abs(roots * roots / path - 1.0)) < 1e-14, "each root squares to its number");
  return std::tuple{path, roots};
}
SDLC_EXPORT(loops_and_branches, inputs(arg("start") = 27), outputs("path", "roots"));
