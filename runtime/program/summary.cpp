#include "runtime/program/summary.h"

#include "runtime/api/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>

namespace sdlc::program {
namespace {

/// A longer array shows only this many elements at each end.
constexpr int64_t kWhole = 10, kEdge = 3;

template <class T> std::string text(T value, bool exact) {
  if constexpr (std::is_floating_point_v<T>)
    return exact ? fmt::format("{}", value) : fmt::format("{:.6g}", value);
  else
    return fmt::format("{}", value);
}

template <class T> std::string text(std::complex<T> value, bool exact) {
  return fmt::format("{}{}{}j", text(value.real(), exact), std::signbit(value.imag()) ? "" : "+",
                     text(value.imag(), exact));
}

template <class T> std::string range(std::span<const T> values) {
  if constexpr (std::is_same_v<T, bool>) {
    return fmt::format(", {} true", std::ranges::count(values, true));
  } else if constexpr (std::is_arithmetic_v<T>) {
    const auto isNumber = [](T value) { return !std::isnan(value); };
    const auto first = std::ranges::find_if(values, isNumber);
    if (first == values.end())
      return ", all NaN";
    T low = *first, high = *first;
    int64_t nans = 0;
    for (T value : values) {
      low = value < low ? value : low;
      high = value > high ? value : high;
      nans += isNumber(value) ? 0 : 1;
    }
    return fmt::format(", min {}, max {}{}", text(low, false), text(high, false),
                       nans > 0 ? fmt::format(", {} NaN", nans) : "");
  } else {
    return "";
  }
}

template <class T> std::string summarizeAs(const std::string &name, const formats::Array &array) {
  const int64_t size = array.size();
  const std::span values(static_cast<const T *>(array.values), size);
  if (array.shape.empty())
    return fmt::format("{} = {}", name, text(values[0], true));
  std::vector<std::string> shown;
  for (int64_t k = 0; k < size; ++k) {
    if (size > kWhole && k == kEdge) {
      shown.emplace_back("...");
      k = size - kEdge;
    }
    shown.push_back(text(values[k], false));
  }
  return fmt::format("{}: {}{}{}{} [{}]{}", name, array.isSparse() ? "sparse " : "", formats::nameOf(array.dtype),
                     rt::shapeText(array.shape), array.isSparse() ? fmt::format(" with {} entries", size) : " =",
                     fmt::join(shown, ", "), size > kWhole ? range(values) : "");
}

} // namespace

std::string summarize(const std::string &name, const formats::Array &array) {
  switch (array.dtype) {
  case formats::Dtype::Bool:
    return summarizeAs<bool>(name, array);
  case formats::Dtype::Int32:
    return summarizeAs<int32_t>(name, array);
  case formats::Dtype::Int64:
    return summarizeAs<int64_t>(name, array);
  case formats::Dtype::Float32:
    return summarizeAs<float>(name, array);
  case formats::Dtype::Float64:
    return summarizeAs<double>(name, array);
  case formats::Dtype::Complex64:
    return summarizeAs<std::complex<float>>(name, array);
  default:
    return summarizeAs<std::complex<double>>(name, array);
  }
}

} // namespace sdlc::program
