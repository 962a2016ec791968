// RUN: sdlc-opt --sdl-fuse --sdl-plan-memory %s | FileCheck %s

// Both sweeps compute the pairs, and neither yields them.
// CHECK-COUNT-2: sdl.sweep {{.*}} -> f64 {
func.func @relative(%X: tensor<?x?xf64>, %n: i64, %d: i64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %init = sdl.full %zero (%n, %n) : tensor<?x?xf64>
  %D = sdl.map (%n, %n, %d) into(%init : tensor<?x?xf64>) {
  ^bb0(%i: i64, %j: i64, %k: i64):
    %a = sdl.load %X[%i, %k] inbounds : tensor<?x?xf64>
    %b = sdl.load %X[%j, %k] inbounds : tensor<?x?xf64>
    %v = arith.subf %a, %b : f64
    sdl.store max %v at [%i, %j] inbounds : f64
  }
  %largest = sdl.map (%n, %n) into(%zero : f64) {
  ^bb0(%i: i64, %j: i64):
    %v = sdl.load %D[%i, %j] inbounds : tensor<?x?xf64>
    sdl.store max %v at [] inbounds : f64
  }
  %total = sdl.map (%n, %n) into(%zero : f64) {
  ^bb0(%i: i64, %j: i64):
    %a = sdl.load %D[%i, %j] inbounds : tensor<?x?xf64>
    %v = arith.divf %a, %largest : f64
    sdl.store add %v at [] inbounds : f64
  }
  return %total : f64
}
