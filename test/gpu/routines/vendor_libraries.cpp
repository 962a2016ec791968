// Compiles only if runtime/gpu/routines/library_calls.h agrees with the headers of cuBLAS and cuSOLVER, or with
// __HIP_PLATFORM_AMD__, of rocBLAS and rocSOLVER.
#include "runtime/gpu/routines/library_calls.h"

#ifdef __HIP_PLATFORM_AMD__
#include <rocsolver/rocsolver.h>
#else
#include <cublas_v2.h>
#include <cusolverDn.h>
#endif

#include <type_traits>

namespace {

template <class Ours, class Theirs> constexpr bool agree() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Target = std::remove_pointer_t<Ours>;
    return std::is_convertible_v<Theirs, Ours> && (std::is_void_v<Target> || std::is_same_v<Ours, Theirs>);
  } else {
    return std::is_integral_v<Ours> && (std::is_integral_v<Theirs> || std::is_enum_v<Theirs>) &&
           sizeof(Ours) == sizeof(Theirs);
  }
}

template <class... Ours, class Result, class... Theirs> constexpr bool agree(int (*)(Ours...), Result (*)(Theirs...)) {
  return agree<int, Result>() && (agree<Ours, Theirs>() && ...);
}

template <class Ours, class... Functions> constexpr bool allAgree(Functions *...functions) {
  return (agree(static_cast<Ours *>(nullptr), functions) && ...);
}

} // namespace

#define CALL(name, parameters, ...) static_assert(allAgree<int parameters>(__VA_ARGS__), #__VA_ARGS__);
#define CONSTANT(name, value, symbol) static_assert((value) == static_cast<int>(symbol), #symbol);

#ifdef __HIP_PLATFORM_AMD__
SDLC_ROCBLAS_CALLS(CALL)
SDLC_ROCBLAS_CONSTANTS(CONSTANT)
SDLC_ROCSOLVER_CALLS(CALL)
SDLC_ROCSOLVER_CONSTANTS(CONSTANT)
static_assert(rocblas_status_success == 0);
#else
SDLC_CUBLAS_CALLS(CALL)
SDLC_CUBLAS_CONSTANTS(CONSTANT)
SDLC_CUSOLVER_CALLS(CALL)
SDLC_CUSOLVER_CONSTANTS(CONSTANT)
static_assert(CUBLAS_STATUS_SUCCESS == 0 && CUSOLVER_STATUS_SUCCESS == 0);
#endif
