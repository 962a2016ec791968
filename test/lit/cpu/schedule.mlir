// RUN: sdlc-opt --sdl-simplify --sdl-fuse --sdl-plan-memory --sdl-lower=arch=x86-64-v3 %s | FileCheck %s

// CHECK-DAG: llvm.mlir.global private constant {{.*}}"solver.cpp:7: too {}"
// CHECK-LABEL: llvm.func @sdlc_schedule_iterate(
// CHECK: llvm.call @sdlc_rt_reside
// CHECK-LABEL: llvm.func internal @iterate.resident(
// CHECK-DAG: llvm.call @sdlc_rt_fail
// CHECK-DAG: llvm.call @sdlc_rt_retain
// CHECK-DAG: llvm.call @sdlc_rt_sweep
// CHECK-DAG: llvm.call @sdlc_rt_release
// CHECK-LABEL: llvm.func internal @iterate.0.0(
func.func @iterate(%x: tensor<?xf64>, %count: i64, %ok: i1) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  sdl.require %ok, "too {}" (%count : i64) loc("solver.cpp":7:1)
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %u[%i] inbounds : tensor<?xf64>
      %v = sdl.math "exp"(%a) : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
