// RUN: sdlc-opt --sdl-form-sweeps --sdl-outline %s | FileCheck %s
// RUN: sdlc-compile %s --kernel stays --target cuda --after lower | FileCheck %s --check-prefix LOWER

// The whole loop is one launch, and the host reads only the scalar that it returns.
// CHECK-LABEL: @stays
// CHECK: %[[R:.*]]:2 = scf.execute_region
// CHECK-NEXT: sdl.loop
// CHECK: sdl.break_if
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: sdl.load %[[R]]#1
// CHECK-NEXT: return
// LOWER: gpu.module
// LOWER-DAG: gpu.thread_id
// LOWER-DAG: llvm.load {{.*}} {alignment = 16 : i64} : !llvm.ptr -> vector<2xf64>
// LOWER-DAG: gpu.shuffle xor
// LOWER-DAG: llvm.call @sdlc_device_sync_grid
// LOWER-NOT: atomic
// LOWER: llvm.call @sdlc_gpu_launch
func.func @stays(%x: tensor<?xf64>, %count: i64) -> (tensor<?xf64>, f64) {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %init = sdl.empty (%n) : tensor<?xf64>
  %r:2 = sdl.loop (%count) carrying(%x, %zero : tensor<?xf64>, f64) fixed [1, 0] {
  ^bb0(%step: i64, %old: tensor<?xf64>, %sum: f64):
    %new:2 = sdl.map (%n) into(%init, %zero : tensor<?xf64>, f64) {
    ^bb0(%i: i64):
      %a = sdl.load %old[%i] inbounds : tensor<?xf64>
      %b = arith.maximumf %a, %sum : f64
      sdl.store assign %b at [%i] inbounds : f64
      sdl.store add %b at [] inbounds : f64
    }
    %done = arith.cmpf olt, %new#1, %zero : f64
    sdl.break_if %done (%new#0, %new#1 : tensor<?xf64>, f64)
    sdl.yield %new#0, %new#1 : tensor<?xf64>, f64
  }
  return %r#0, %r#1 : tensor<?xf64>, f64
}

// The host drives a loop with a routine. It carries the total in a cell, leaves the check to the device, and reads the
// exit flag alone.
// CHECK-LABEL: @driven
// CHECK: sdl.loop {{.*}} : tensor<?xf64>, tensor<?xf64>)
// CHECK: sdl.call "sort"
// CHECK-NEXT: %[[CELLS:.*]]:2 = scf.execute_region
// CHECK: sdl.require
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: %[[FLAG:.*]] = sdl.load %[[CELLS]]#{{.}}[{{.*}} : tensor<?xi1>
// CHECK-NEXT: sdl.break_if %[[FLAG]]
func.func @driven(%x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %init = sdl.empty (%n) : tensor<?xf64>
  %r:2 = sdl.loop (%count) carrying(%x, %zero : tensor<?xf64>, f64) fixed [1, 0] {
  ^bb0(%step: i64, %old: tensor<?xf64>, %sum: f64):
    %new = sdl.call "sort" (%old : tensor<?xf64>) into(%init : tensor<?xf64>)
    %element = sdl.load %new[%step] : tensor<?xf64>
    %total = arith.addf %sum, %element : f64
    %fine = arith.cmpf ord, %total, %total : f64
    sdl.require %fine, "not a number"
    %done = arith.cmpf olt, %total, %zero : f64
    sdl.break_if %done (%new, %total : tensor<?xf64>, f64)
    sdl.yield %new, %total : tensor<?xf64>, f64
  }
  return %r#0 : tensor<?xf64>
}
