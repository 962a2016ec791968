#include "runtime/program/summary.h"

#include "runtime/api/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>

namespace sdlc::program {
namespace {

template <class Function> auto withType(formats::Dtype dtype, const Function &function) {
  switch (dtype) {
  case formats::Dtype::Bool:
    return function(bool{});
  case formats::Dtype::Int32:
    return function(int32_t{});
  case formats::Dtype::Int64:
    return function(int64_t{});
  case formats::Dtype::Float32:
    return function(float{});
  case formats::Dtype::Float64:
    return function(double{});
  case formats::Dtype::Complex64:
    return function(std::complex<float>{});
  default:
    return function(std::complex<double>{});
  }
}

template <class T> constexpr bool kHasRange = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

template <class T> Sample::Value keep(T value) {
  Sample::Value kept{.known = true};
  std::memcpy(kept.bytes.data(), &value, sizeof value);
  return kept;
}

template <class T> T as(const Sample::Value &kept) {
  T value;
  std::memcpy(static_cast<void *>(&value), kept.bytes.data(), sizeof value);
  return value;
}

template <class T> std::string spell(T value, bool exact) {
  if constexpr (std::is_floating_point_v<T>)
    return exact ? fmt::format("{}", value) : fmt::format("{:.6g}", value);
  else
    return fmt::format("{}", value);
}

template <class T> std::string spell(std::complex<T> value, bool exact) {
  return fmt::format("{}{}{}j", spell(value.real(), exact), std::signbit(value.imag()) ? "" : "+",
                     spell(value.imag(), exact));
}

template <class T> void measure(std::span<const T> values, Sample &sample) {
  if constexpr (std::is_same_v<T, bool>) {
    sample.counted = std::ranges::count(values, true);
  } else if constexpr (kHasRange<T>) {
    const auto isNumber = [](T value) { return !std::isnan(value); };
    const auto first = std::ranges::find_if(values, isNumber);
    sample.counted = first - values.begin();
    if (first == values.end())
      return;
    T low = *first, high = *first;
    for (T value : values.subspan(sample.counted)) {
      low = value < low ? value : low;
      high = value > high ? value : high;
      sample.counted += isNumber(value) ? 0 : 1;
    }
    sample.low = keep(low);
    sample.high = keep(high);
  }
}

template <class T> std::string range(const Sample &sample) {
  if constexpr (!kHasRange<T>)
    return std::is_same_v<T, bool> ? fmt::format(", {} true", sample.counted) : "";
  if (!sample.low.known)
    return ", all NaN";
  return fmt::format(", min {}, max {}{}", spell(as<T>(sample.low), false), spell(as<T>(sample.high), false),
                     sample.counted > 0 ? fmt::format(", {} NaN", sample.counted) : "");
}

/// Where a block has the element at a row-major position of the whole array, or -1.
int64_t placeInBlock(int64_t position, std::span<const int64_t> shape, std::span<const int64_t> origin,
                     std::span<const int64_t> extents) {
  int64_t place = 0, stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    const int64_t index = position % shape[axis] - origin[axis];
    if (index < 0 || index >= extents[axis])
      return -1;
    place += index * stride;
    stride *= extents[axis];
  }
  return place;
}

} // namespace

Summary::Summary(formats::Dtype dtype, std::vector<int64_t> shape, bool sparse, int64_t size)
    : dtype(dtype), shape(std::move(shape)), sparse(sparse), size(size) {}

Summary::Summary(const formats::Array &whole) : Summary(whole.dtype, whole.shape, whole.isSparse(), whole.size()) {
  add(sample(whole, std::vector<int64_t>(shape.size())));
}

std::vector<int64_t> Summary::positions() const {
  std::vector<int64_t> all;
  for (int64_t k = 0; k<size; k = size> Sample::kWhole && k + 1 == Sample::kEdge ? size - Sample::kEdge : k + 1)
    all.push_back(k);
  return all;
}

Sample Summary::sample(const formats::Array &block, std::span<const int64_t> origin) const {
  Sample found;
  const int64_t count = block.size();
  withType(dtype, [&]<class T>(T) {
    const std::span values(static_cast<const T *>(block.values), count);
    measure(values, found);
    auto shown = found.shown.begin();
    for (int64_t position : positions()) {
      const int64_t place = sparse ? placeInBlock(position, {&size, 1}, origin, {&count, 1})
                                   : placeInBlock(position, shape, origin, block.shape);
      *shown++ = place >= 0 ? keep(values[place]) : Sample::Value{};
    }
  });
  return found;
}

void Summary::add(const Sample &sample) {
  for (size_t k = 0; k < sample.shown.size(); ++k)
    if (sample.shown[k].known)
      total.shown[k] = sample.shown[k];
  total.counted += sample.counted;
  withType(dtype, [&]<class T>(T) {
    if constexpr (kHasRange<T>) {
      if (sample.low.known && (!total.low.known || as<T>(sample.low) < as<T>(total.low)))
        total.low = sample.low;
      if (sample.high.known && (!total.high.known || as<T>(sample.high) > as<T>(total.high)))
        total.high = sample.high;
    }
  });
}

std::string Summary::text(const std::string &name) const {
  return withType(dtype, [&]<class T>(T) {
    if (shape.empty())
      return fmt::format("{} = {}", name, spell(as<T>(total.shown[0]), true));
    std::vector<std::string> shown;
    for (const Sample::Value &value : std::span(total.shown).first(positions().size()))
      shown.push_back(spell(as<T>(value), false));
    if (size > Sample::kWhole)
      shown.insert(shown.begin() + Sample::kEdge, "...");
    return fmt::format("{}: {}{}{}{} [{}]{}", name, sparse ? "sparse " : "", formats::nameOf(dtype),
                       rt::shapeText(shape), sparse ? fmt::format(" with {} entries", size) : " =",
                       fmt::join(shown, ", "), size > Sample::kWhole ? range<T>(total) : "");
  });
}

} // namespace sdlc::program
