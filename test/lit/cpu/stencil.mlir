// RUN: sdlc-opt --sdl-simplify --sdl-fuse --sdl-plan-memory --sdl-lower=arch=x86-64-v4 %s | FileCheck %s

// The ends are masked, and the interior has neither masks nor tests.
// CHECK-LABEL: llvm.func internal @difference.0.0(
// CHECK: llvm.intr.masked.load {{.*}} -> vector<8xf64>
// CHECK: llvm.intr.masked.store
// CHECK: scf.for
// CHECK-NOT: {{masked|cmpi}}
// CHECK: llvm.store {{.*}} : vector<8xf64>
// CHECK-NOT: {{masked|cmpi}}
// CHECK: llvm.return
func.func @difference(%y: tensor<?xf64>) -> tensor<?xf64> {
  %n = sdl.dim %y, 0 : tensor<?xf64>
  %two = arith.constant 2 : i64
  %z_init = sdl.empty (%n) : tensor<?xf64>
  %z = sdl.map (%n) into(%z_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %k = arith.addi %i, %two : i64
    %a = sdl.load %y[%k] : tensor<?xf64>
    %b = sdl.load %y[%i] inbounds : tensor<?xf64>
    %v = arith.subf %a, %b : f64
    sdl.store assign %v at [%i] inbounds : f64
  }
  return %z : tensor<?xf64>
}
