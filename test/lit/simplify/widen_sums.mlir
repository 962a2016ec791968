// RUN: sdlc-opt --sdl-widen-sums %s | FileCheck %s

// CHECK: %[[S:.*]] = sdl.map {{.*}} : f64)
// CHECK: arith.extf
// CHECK-NEXT: sdl.store add {{.*}} : f64
// CHECK: arith.truncf %[[S]]
func.func @sum(%x: tensor<?xf32>) -> f32 {
  %n = sdl.dim %x, 0 : tensor<?xf32>
  %zero = arith.constant 0.0 : f32
  %s = sdl.map (%n) into(%zero : f32) {
  ^bb0(%i: i64):
    %v = sdl.load %x[%i] inbounds : tensor<?xf32>
    sdl.store add %v at [] inbounds : f32
  }
  return %s : f32
}
