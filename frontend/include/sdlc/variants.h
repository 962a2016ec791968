#pragma once

// Inputs that are known before a kernel is traced. Only the variant that a run asks for is compiled.

#include "sdlc/export.h"

#include <optional>
#include <string_view>

// The `sdlc` command finds each `Stored<"NAME"` in the source file, looks at that input's file, and defines this.
#ifndef SDLC_STORED
#define SDLC_STORED ""
#endif

namespace sdlc {

/// A parameter that takes one of a few words: `arg("method") = {"cd", "fista"}`. The first is the default.
struct Word : std::string {
  using std::string::string;
  explicit Word(std::string text) : std::string(std::move(text)) {}
  static Word input(core::KernelBuilder &kernel, const arg &input) {
    return Word(kernel.wordInput(input.name, input.meaning, input.words));
  }
};

/// An array input that may be left out, or a result that only some variants have.
template <class X> struct Optional : std::optional<X> {
  using array = X;
  Optional() = default;
  Optional(std::nullopt_t) {}                           // NOLINT(google-explicit-constructor)
  Optional(const X &array) : std::optional<X>(array) {} // NOLINT(google-explicit-constructor)
  static Optional input(core::KernelBuilder &kernel, const arg &input) {
    if (!kernel.optionalInput(input.name, input.meaning))
      return {};
    return Optional(core::AnyInput(kernel, input).operator X &());
  }
};

/// A default that depends on the element type.
template <class T> constexpr double by_precision(double forDouble, double forFloat) {
  return std::is_same_v<T, float> ? forFloat : forDouble;
}

namespace core {

template <size_t Size> struct InputName {
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr InputName(const char (&name)[Size]) { std::char_traits<char>::copy(text, name, Size); }
  char text[Size]{};
};

/// SDLC_STORED is a list such as ".A.sparse.A.float32.".
constexpr bool isStoredAs(std::string_view name, std::string_view trait) {
  const std::string_view all = SDLC_STORED;
  for (size_t at = 1; at < all.size();) {
    const size_t middle = all.find('.', at), end = all.find('.', middle + 1);
    if (all.substr(at, middle - at) == name && all.substr(middle + 1, end - middle - 1) == trait)
      return true;
    at = end + 1;
  }
  return false;
}

template <InputName Name, class Default> struct StoredType {
  static constexpr bool is(std::string_view trait) { return isStoredAs(Name.text, trait); }
  using T =
      std::conditional_t<is("float32"), float, std::conditional_t<is("float64"), double, typename Default::value_type>>;
  using type = std::conditional_t<Default::rank == 2 && (is("sparse") || (kIsSparse<Default> && !is("dense"))),
                                  Sparse<T>, Array<T, Default::rank>>;
};

} // namespace core

/// The type that suits the file of an input: dense or sparse, and `float` if that file and those of `Others` all hold
/// float32, else `double`. Without a file, as for `sdlc build`, it is `Default`.
template <core::InputName Name, class Default = Matrix<double>, core::InputName... Others>
using Stored = typename core::StoredType<Name, Default>::type;

} // namespace sdlc
