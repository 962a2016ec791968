// RUN: sdlc-opt --sdl-form-sweeps --sdl-merge-stages %s | FileCheck %s

// The exponentials pass in registers, and nobody else needs them.
// CHECK: sdl.sweep {{.*}} axes [0] depths [0] reach 0 -> f64, f64 {
// CHECK: %[[E:.*]] = sdl.math "exp"
// CHECK-NEXT: sdl.store add %[[E]]
// CHECK-NOT: sdl.store assign
// CHECK: arith.mulf %[[E]]
func.func @moments(%x: tensor<?xf64>) -> (f64, f64) {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %y_init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = sdl.math "exp"(%a) : f64
    sdl.store assign %v at [%i] inbounds : f64
  }
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %y[%i] inbounds : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  %t = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %y[%i] inbounds : tensor<?xf64>
    %b = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = arith.mulf %a, %b : f64
    sdl.store add %v at [] inbounds : f64
  }
  return %s, %t : f64, f64
}
