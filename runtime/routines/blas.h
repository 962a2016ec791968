#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

namespace sdlc::rt {

/// The integer of the Fortran interface to BLAS and LAPACK.
using BlasInt = int32_t;

/// The address of the Fortran routine `prefix` + `name`. The first call loads OpenBLAS, so kernels that never need it
/// pay nothing. A missing library is an Error.
void *findBlasRoutine(char prefix, const char *name);

/// Sets how many threads this thread's BLAS and LAPACK calls use while it lives. OpenBLAS's OpenMP build follows the
/// caller's own OpenMP setting, and stays on one thread inside a parallel region.
class BlasThreads {
public:
  explicit BlasThreads(int threads);
  ~BlasThreads();
  BlasThreads(const BlasThreads &) = delete;
  BlasThreads &operator=(const BlasThreads &) = delete;

private:
  int previous;
};

template <class T> constexpr bool kIsComplex = !std::is_arithmetic_v<T>;

/// A string literal as a template argument.
template <size_t Size> struct BlasName {
  constexpr BlasName(const char (&literal)[Size]) { // NOLINT(google-explicit-constructor)
    for (size_t i = 0; i < Size; ++i)
      text[i] = literal[i];
  }
  char text[Size]{};
};

namespace detail {
template <class Argument> void *byReference(const Argument &argument) {
  static_assert(!std::is_same_v<Argument, int64_t>, "narrow it to BlasInt first");
  if constexpr (std::is_pointer_v<Argument>)
    return const_cast<void *>(static_cast<const void *>(argument));
  else
    return const_cast<Argument *>(&argument);
}
} // namespace detail

template <class T>
constexpr char kBlasPrefix = kIsComplex<T> ? (sizeof(T) == 8 ? 'c' : 'z') : (sizeof(T) == 4 ? 's' : 'd');

/// Values are passed by reference. Fortran expects the length of each character argument after the others; no routine
/// here has over four.
template <class... Arguments> void callFortran(void *address, const Arguments &...arguments) {
  using Function = void(decltype(detail::byReference(arguments))..., size_t, size_t, size_t, size_t);
  reinterpret_cast<Function *>(address)(detail::byReference(arguments)..., 1, 1, 1, 1);
}

/// Calls the Fortran routine for elements of type T: `blas<double, "gemm">(...)` is DGEMM.
template <class T, BlasName Name, class... Arguments> void blas(const Arguments &...arguments) {
  static void *const address = findBlasRoutine(kBlasPrefix<T>, Name.text);
  callFortran(address, arguments...);
}

} // namespace sdlc::rt
