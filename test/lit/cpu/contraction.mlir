// RUN: sdlc-opt --sdl-simplify --sdl-fuse --sdl-plan-memory --sdl-lower %s | FileCheck %s

// CHECK-LABEL: llvm.func internal @product.0.0(
// CHECK-NOT: scf.for
// CHECK: llvm.call @sdlc_rt_contract
func.func @product(%A: tensor<?x?xf64>, %B: tensor<?x?xf64>, %m: i64, %n: i64, %d: i64) -> tensor<?x?xf64> {
  %zero = arith.constant 0.0 : f64
  %init = sdl.full %zero (%m, %n) : tensor<?x?xf64>
  %C = sdl.map (%m, %n, %d) into(%init : tensor<?x?xf64>) {
  ^bb0(%i: i64, %j: i64, %k: i64):
    %a = sdl.load %A[%i, %k] inbounds : tensor<?x?xf64>
    %b = sdl.load %B[%k, %j] inbounds : tensor<?x?xf64>
    %v = arith.mulf %a, %b : f64
    sdl.store add %v at [%i, %j] inbounds : f64
  }
  return %C : tensor<?x?xf64>
}
