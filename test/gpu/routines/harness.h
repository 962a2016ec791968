// Runs a routine on the simulator whose units this program links, and on the CPU.
#pragma once

#include "runtime/core/view.h"

#include <gtest/gtest.h>

#include <complex>
#include <functional>
#include <string>
#include <vector>

namespace sdlc::rt::gpu::test {

using enum Element;
using Shape = std::vector<int64_t>;

struct Array {
  Array(Element element, Shape shape);
  /// Element i is `value(i)`.
  Array(Element element, Shape shape, const std::function<double(int64_t)> &value);
  /// A vector.
  template <class T> static Array of(Element element, const std::vector<T> &values) {
    return {element, {std::ssize(values)}, [&](int64_t i) { return static_cast<double>(values[i]); }};
  }
  /// Scalars.
  Array(int64_t value); // NOLINT(google-explicit-constructor)
  static Array real(double value);

  View view() const;
  int64_t size() const { return view().size(); }
  template <class T> T *as() const { return view().as<T>(); }
  double operator[](int64_t i) const;
  void set(int64_t i, double value);

  Element element;
  Shape shape;
  std::vector<char> bytes;
};
using Arrays = std::vector<Array>;

/// Uniform on (-1, 1), and below `bound`, from a sequence that starts afresh in each test.
double uniform(int64_t = 0);
int64_t below(int64_t bound);

enum class Setting {
  Usual,
  FinestGrain, ///< Small inputs take the paths for large ones.
  Libraries,   ///< Even small matrices go to the stand-ins for the vendor's libraries.
};

class Routines : public testing::TestWithParam<Setting> {
protected:
  void SetUp() override;
  void TearDown() override;

  /// Returns `outputs`, filled. Only a sparse product may wait for the device.
  static Arrays onDevice(const std::string &routine, const Arrays &inputs, Arrays outputs);
  static Arrays onHost(const std::string &routine, const Arrays &inputs, Arrays outputs);
  /// Both, of which it returns the device's. The tolerance is relative to each output's largest element; 0 compares
  /// bits.
  static Arrays compare(const std::string &routine, const Arrays &inputs, const Arrays &outputs, double tolerance = 0);
  static void expectNear(const Array &actual, const Array &expected, double tolerance, const std::string &what);
  static int64_t libraryCalls();
};

std::string nameOf(const testing::TestParamInfo<Setting> &setting);
std::string describe(const std::string &routine, const Arrays &inputs);

} // namespace sdlc::rt::gpu::test
