#include "runtime/formats/elements.h"

#include "runtime/core/error.h"

#include <algorithm>
#include <array>
#include <bit>

namespace sdlc::formats {
namespace {

struct Description {
  std::string_view name;
  Encoding encoding;
};
constexpr std::array<Description, 7> kDtypes{{{"bool", {'b', 1}},
                                              {"int32", {'i', 4}},
                                              {"int64", {'i', 8}},
                                              {"float32", {'f', 4}},
                                              {"float64", {'f', 8}},
                                              {"complex64", {'c', 8}},
                                              {"complex128", {'c', 16}}}};

enum class Half : uint16_t {};
enum class Flag : uint8_t {};

template <class T> T decode(T value) { return value; }
int decode(Flag flag) { return flag != Flag{}; }
float decode(Half half) {
  const auto bits = static_cast<uint32_t>(half);
  // Moved into a float's fields, the exponent is 112 too small, for subnormal numbers too.
  const uint32_t moved = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13;
  const bool finite = (bits & 0x7C00) != 0x7C00;
  return finite ? std::bit_cast<float>(moved) * 0x1p112F : std::bit_cast<float>(moved | 0x7F800000);
}

template <class From> void convertFrom(const void *source, void *target, Dtype dtype, int64_t count, int64_t stride) {
  withPartType(dtype, [=]<class To>(To) {
    const std::span numbers(static_cast<const From *>(source), count);
    const auto fits = [](From number) { return canHold<To>(decode(number)); };
    int refused = 0; // Looking at all of them lets both loops fill vectors.
    for (const From number : numbers)
      refused |= !fits(number);
    if (refused != 0)
      failToHold(dtype, fmt::to_string(decode(*std::ranges::find_if_not(numbers, fits))));
    To *elements = static_cast<To *>(target);
    for (int64_t k = 0; k < count; ++k)
      elements[k * stride] = static_cast<To>(+decode(numbers[k])); // An int8 is a number, not a character.
  });
}

using Converter = void (*)(const void *, void *, Dtype, int64_t, int64_t);

/// Of a real encoding, or of a complex one's parts; null if there is none.
Converter converterOf(Encoding from) {
  const int bytes = from.kind == 'c' ? from.bytes / 2 : from.bytes;
  const auto bySize = [&]<class... T>(T...) {
    Converter found = nullptr;
    ((found = bytes == sizeof(T) ? convertFrom<T> : found), ...);
    return found;
  };
  switch (from.kind) {
  case 'b':
    return bySize(Flag{});
  case 'i':
    return bySize(int8_t{}, int16_t{}, int32_t{}, int64_t{});
  case 'u':
    return bySize(uint8_t{}, uint16_t{}, uint32_t{}, uint64_t{});
  case 'c':
  case 'f':
    return from.bytes % 2 == 0 ? bySize(Half{}, 0.0F, 0.0, 0.0L) : nullptr;
  default:
    return nullptr;
  }
}

} // namespace

std::string_view nameOf(Dtype dtype) { return kDtypes[static_cast<size_t>(dtype)].name; }
Encoding encodingOf(Dtype dtype) { return kDtypes[static_cast<size_t>(dtype)].encoding; }
int64_t bytesOf(Dtype dtype) { return encodingOf(dtype).bytes; }

std::optional<Dtype> dtypeNamed(std::string_view name) {
  const auto *found = std::ranges::find(kDtypes, name, &Description::name);
  return found == kDtypes.end() ? std::nullopt : std::optional(static_cast<Dtype>(found - kDtypes.begin()));
}

void failToHold(Dtype dtype, std::string_view value) {
  rt::fail("{} cannot hold the value {}; correct it, or use a type that can", nameOf(dtype), value);
}

void requireComplex(Dtype wanted) {
  if (!isComplex(wanted))
    rt::fail("the values are complex, but {} is wanted; give real values, or make the parameter complex",
             nameOf(wanted));
}

bool Encoding::isSupported() const { return converterOf(*this) != nullptr; }

void convert(void *source, Encoding from, void *target, Dtype dtype, int64_t count) {
  const int parts = from.kind == 'c' ? 2 : 1;
  if (parts == 2)
    requireComplex(dtype);
  if (from.swapped) {
    const int width = from.bytes / parts;
    auto *bytes = static_cast<char *>(source);
    for (int64_t k = 0; k < count * parts; ++k)
      std::reverse(bytes + k * width, bytes + (k + 1) * width);
  }
  const bool lacksImaginaryParts = isComplex(dtype) && parts == 1;
  if (lacksImaginaryParts)
    std::fill_n(static_cast<char *>(target), count * bytesOf(dtype), 0);
  converterOf(from)(source, target, dtype, count * parts, lacksImaginaryParts ? 2 : 1);
}

} // namespace sdlc::formats
