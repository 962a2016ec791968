// RUN: sdlc-opt --sdl-fuse %s | FileCheck %s
// RUN: sdlc-opt --sdl-fuse --sdl-plan-memory --sdl-tile-time %s | FileCheck %s --check-prefix DEEP

// The reader joins its producer's sweep, and the sweep after the sum finds the ghosts fetched.
// CHECK-LABEL: @overlaps
// CHECK-NOT: sdl.halo
// CHECK: sdl.sweep {{.*}} depths [0, 1] reach 1
// CHECK: sdl.await
// CHECK: sdl.sweep
// CHECK-NOT: sdl.{{await|halo}}
func.func @overlaps(%x: tensor<?xf64>, %whole: i64) -> tensor<?xf64> {
  %one = arith.constant 1 : i64
  %zero = arith.constant 0.0 : f64
  %split = sdl.divide %whole class 0 like %whole ghost %one
  %n = sdl.part length %split
  %exchange = sdl.neighbours (%split) of f64
  %init = sdl.empty (%n) : tensor<?xf64>
  %u = sdl.map (%n) into(%init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] : tensor<?xf64>
    sdl.store assign %a at [%i] inbounds : f64
  }
  %v = sdl.halo %u, %exchange : tensor<?xf64>
  %total = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %k = arith.addi %i, %one : i64
    %a = sdl.load %v[%k] : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  %y = sdl.map (%n) into(%init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %k = arith.addi %i, %one : i64
    %a = sdl.load %v[%k] : tensor<?xf64>
    %q = arith.divf %a, %total : f64
    sdl.store assign %q at [%i] inbounds : f64
  }
  return %y : tensor<?xf64>
}

// Two stages that each read one row away spoil two ghosts in a step.
// CHECK-LABEL: @deepens
// DEEP-LABEL: @deepens
// DEEP: %[[STEPS:.*]] = sdl.host "halo_steps"
// DEEP: %[[REACH:.*]] = arith.constant 2 : i64
// DEEP: arith.muli %[[STEPS]], %[[REACH]]
// DEEP: %[[GHOST:.*]] = arith.maxsi
// DEEP: %[[SPLIT:.*]] = sdl.divide {{.*}} ghost %[[GHOST]]
// DEEP: sdl.loop
// DEEP: sdl.mod %{{.*}}, %[[STEPS]]
// DEEP: scf.if
// DEEP-NEXT: sdl.host "flush"
// DEEP-NEXT: sdl.neighbours corners (%[[SPLIT]])
// DEEP-NEXT: sdl.halo
// DEEP: } {deferred}
func.func @deepens(%x: tensor<?xf64>, %whole: i64, %count: i64) -> tensor<?xf64> {
  %one = arith.constant 1 : i64
  %split = sdl.divide %whole class 0 like %whole ghost %one
  %n = sdl.part length %split
  %exchange = sdl.neighbours (%split) of f64
  %init = sdl.empty (%n) : tensor<?xf64>
  %block = sdl.reshape %x (%n) : tensor<?xf64> -> tensor<?xf64>
  %r = sdl.loop (%count) carrying(%block : tensor<?xf64>) fixed [1] {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %fetched = sdl.halo %u, %exchange : tensor<?xf64>
    %v = sdl.map (%n) into(%init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %k = arith.addi %i, %one : i64
      %a = sdl.load %fetched[%k] : tensor<?xf64>
      sdl.store assign %a at [%i] inbounds : f64
    }
    %again = sdl.halo %v, %exchange : tensor<?xf64>
    %w = sdl.map (%n) into(%init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %k = arith.addi %i, %one : i64
      %a = sdl.load %again[%k] : tensor<?xf64>
      sdl.store assign %a at [%i] inbounds : f64
    }
    sdl.yield %w : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
