// RUN: sdlc-opt --sdl-simplify --sdl-rotate-loops %s | FileCheck %s

// The norm of the next iteration joins the sweep that scales the vector.
// CHECK: %[[FIRST:.*]] = sdl.map {{.*}} : f64)
// CHECK: sdl.loop {{.*}} carrying(%arg0, %[[FIRST]]
// CHECK: %[[Y:.*]] = sdl.map
// CHECK: sdl.store assign
// CHECK: %[[NEXT:.*]] = sdl.map
// CHECK: sdl.load %[[Y]]
// CHECK: sdl.yield %[[Y]], %[[NEXT]]
func.func @normalise(%x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %s = sdl.map (%n) into(%zero : f64) {
    ^bb0(%i: i64):
      %a = sdl.load %u[%i] inbounds : tensor<?xf64>
      %b = sdl.load %u[%i] inbounds : tensor<?xf64>
      %v = arith.mulf %a, %b : f64
      sdl.store add %v at [] inbounds : f64
    }
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %u[%i] inbounds : tensor<?xf64>
      %v = arith.mulf %a, %s : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
