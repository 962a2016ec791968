#pragma once

#include "sdlc/traits.h"

// A template that asserts, and each template of ours that leads to it, returns `auto` or is `constexpr`. Clang
// instantiates others at the end of the file, and by then it cannot say which line of the user's led there.

namespace sdlc::core {

/// Makes an assertion fail only where its template is used.
template <class...> constexpr bool kNever = false;

/// The message of a `static_assert`, built while compiling.
class StaticMessage {
public:
  constexpr StaticMessage &operator<<(const char *words) {
    while (*words != 0)
      text[length++] = *words++;
    return *this;
  }

  /// Appends the type of an operand, as a user would declare it.
  template <class X> constexpr StaticMessage &type() {
    constexpr const char *kHolders[] = {"Scalar<", "Vector<", "Matrix<", "Array<"};
    constexpr const char *kElements[] = {
        "bool", "int32_t", "int64_t", "float", "double", "std::complex<float>", "std::complex<double>"};
    constexpr int rank = rank_of<X>;
    constexpr char kRank[] = {'0' + rank / 10, '0' + rank % 10, 0};
    *this << kHolders[rank < 3 ? rank : 3] << kElements[static_cast<int>(typeOf<X>.dtype)];
    return *this << (rank < 3 ? "" : ", ") << (rank < 3 ? "" : kRank + (rank < 10)) << ">";
  }

  constexpr const char *data() const { return text; }
  constexpr size_t size() const { return length; }

private:
  char text[400] = {};
  size_t length = 0;
};

template <class Given, class Wanted> constexpr StaticMessage mismatch(const char *what, const char *remedy) {
  StaticMessage message;
  (message << "sdlc: " << what << " mismatch: a value of type ").type<Given>() << " cannot go into ";
  return message.type<Wanted>() << "; " << remedy;
}

} // namespace sdlc::core

// Asserts that a value of type `Given` fits a variable of type `Wanted`. It names both where the compiler allows.
#if __cpp_static_assert >= 202306L
#define SDLC_ASSERT_FITS(condition, what, Given, Wanted, remedy)                                                       \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc++26-extensions\"") static_assert(           \
      condition, ::sdlc::core::mismatch<Given, Wanted>(what, remedy));                                                 \
  _Pragma("clang diagnostic pop")
#else
#define SDLC_ASSERT_FITS(condition, what, Given, Wanted, remedy)                                                       \
  static_assert(condition, "sdlc: " what " mismatch: this value cannot go into the variable that takes it; " remedy)
#endif
