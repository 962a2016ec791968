// RUN: sdlc-compile %s --arch x86-64-v2 --after asm | FileCheck %s --check-prefix=SSE
// RUN: sdlc-compile %s --arch x86-64-v3 --after asm | FileCheck %s --check-prefix=AVX2
// RUN: sdlc-compile %s --arch x86-64-v4 --after asm | FileCheck %s --check-prefix=AVX512
// RUN: sdlc-compile %s --arch aarch64 --after asm | FileCheck %s --check-prefix=NEON
// RUN: not sdlc-compile %s --arch vax 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// SSE-DAG: Sleef_atand2_u35sse4
// SSE-DAG: mulpd
// AVX2-DAG: Sleef_atand4_u35avx2
// AVX2-DAG: vfmadd{{.*}}pd {{.*}}%ymm
// AVX512-DAG: Sleef_atand8_u35avx512f
// AVX512-DAG: vfmadd{{.*}}pd {{.*}}%zmm{{.*}} {%k
// NEON-DAG: Sleef_atand2_u35advsimd
// NEON-DAG: fmla v{{.*}}.2d
// UNKNOWN: there is no architecture vax
func.func @weighted(%x: tensor<?xf64>) -> f64 {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %y_init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = sdl.math "atan"(%a) : f64
    sdl.store assign %v at [%i] inbounds : f64
  }
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %y[%i] inbounds : tensor<?xf64>
    %b = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = arith.mulf %a, %b : f64
    sdl.store add %v at [] inbounds : f64
  }
  return %s : f64
}
