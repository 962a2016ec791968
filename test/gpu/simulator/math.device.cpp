// Every function of `sdl.math`, from the vendor's library: NAME_f64 and NAME_f32 (results, xs, ys).
#include "runtime/gpu/device/intrinsics.h"

using namespace sdlc::rt::gpu;

template <class T, auto function> void apply(T *results, const T *xs, const T *ys) {
  const int64_t i = gridThreadNumber();
  if constexpr (requires { function(xs[i]); })
    results[i] = function(xs[i]);
  else
    results[i] = function(xs[i], ys[i]);
}

#define OPERANDS_1(T) T
#define OPERANDS_2(T) T, T
// NOLINTBEGIN(bugprone-reserved-identifier)
#define SDLC_MATH(name, operands, accuracy)                                                                            \
  extern "C" double SDLC_VENDOR_F64(name)(OPERANDS_##operands(double));                                                \
  extern "C" float SDLC_VENDOR_F32(name)(OPERANDS_##operands(float));                                                  \
  SDLC_KERNEL(name##_f64, apply<double, SDLC_VENDOR_F64(name)>)                                                        \
  SDLC_KERNEL(name##_f32, apply<float, SDLC_VENDOR_F32(name)>)
#include "dialect/math_functions.def"
// NOLINTEND(bugprone-reserved-identifier)
