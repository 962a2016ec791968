// RUN: sdlc-opt --sdl-pack-operands %s | FileCheck %s

// Lanes run along the rows of Y, so they read a transposed copy of it.
// CHECK: %[[T:.*]] = sdl.map
// CHECK: sdl.load %arg1
// CHECK: sdl.map
// CHECK-NEXT: ^bb0(%[[I:.*]]: i64, %[[J:.*]]: i64, %[[K:.*]]: i64)
// CHECK: sdl.load %[[T]][%[[K]], %[[J]]]
func.func @distances(%X: tensor<?x?xf64>, %Y: tensor<?x?xf64>, %m: i64, %n: i64, %d: i64) -> tensor<?x?xf64> {
  %zero = arith.constant 0.0 : f64
  %init = sdl.full %zero (%m, %n) : tensor<?x?xf64>
  %D = sdl.map (%m, %n, %d) into(%init : tensor<?x?xf64>) {
  ^bb0(%i: i64, %j: i64, %k: i64):
    %a = sdl.load %X[%i, %k] inbounds : tensor<?x?xf64>
    %b = sdl.load %Y[%j, %k] inbounds : tensor<?x?xf64>
    %c = arith.subf %a, %b : f64
    %v = math.absf %c : f64
    sdl.store add %v at [%i, %j] inbounds : f64
  }
  return %D : tensor<?x?xf64>
}
