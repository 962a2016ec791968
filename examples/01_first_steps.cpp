// Lesson 1: arrays, slices and reductions.
//   sdlc run examples/01_first_steps.cpp
//   sdlc run examples/01_first_steps.cpp n=5000 --out table=table.npy
// A kernel is a C++ function on arrays. Element types and ranks are fixed when it is compiled and extents are not, so
// the second command compiles nothing.
#include <sdlc/sdlc.h>
using namespace sdlc;

auto first_steps(Index n) {
  // `require` stops the kernel with this message and its line. Every lesson checks its answers that way.
  require(n >= 2, "n must be at least 2");

  // Operators work element by element, as in NumPy.
  Vector<double> k = astype<double>(arange(n));
  Vector<double> odd = 2.0 * k + 1.0;
  require(sum(odd) == n * n, "the first n odd numbers add up to n squared");

  // slice(1, end) is Python's 1:, and negative positions count from the end.
  Vector<double> squares = k * k;
  auto steps = squares(slice(1, end)) - squares(slice(0, -1));
  require(all(steps == odd(slice(0, -1))), "squares grow by the odd numbers");

  // An axis made by expand_dims or keepdims is stretched to fit. Other extents must be equal.
  Matrix<double> table = expand_dims(odd, 1) * k;
  auto shares = table / sum(table, 1, keepdims);
  require(max(abs(sum(shares, 1) - 1.0)) < 1e-9, "each row's shares add up to 1");

  // Arrays are values: changing a copy leaves the original alone, and the right side is read before the left changes.
  Vector<double> shifted = k;
  shifted(slice(1, end)) = shifted(slice(0, -1));
  require(shifted(-1) == n - 2 && k(-1) == n - 1, "only the copy moved, by one place");

  return std::tuple{table, shifted};
}
// Names the inputs and outputs for the command line and for C. A scalar may have a default.
SDLC_EXPORT(first_steps, inputs(arg("n") = 5), outputs("table", "shifted"));
