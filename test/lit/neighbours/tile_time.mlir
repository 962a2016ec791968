// RUN: sdlc-opt --sdl-simplify --sdl-fuse --sdl-plan-memory --sdl-tile-time %s | FileCheck %s

// Only the branch that prints needs the steps so far.
// CHECK-LABEL: @shifts
// CHECK: sdl.loop
// CHECK: } {deferred}
// CHECK: scf.if
// CHECK-NEXT: sdl.host "flush"
// CHECK: sdl.yield
// CHECK-NEXT: }
// CHECK-NEXT: sdl.host "flush"
func.func @shifts(%x: tensor<?xf64>, %count: i64, %shown: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %one = arith.constant 1 : i64
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %k = arith.addi %i, %one : i64
      %a = sdl.load %u[%k] : tensor<?xf64>
      sdl.store assign %a at [%i] inbounds : f64
    }
    %shows = arith.cmpi eq, %step, %shown : i64
    scf.if %shows {
      sdl.print "{}" (%y : tensor<?xf64>)
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// A read at a distance that is not known may reach any row.
// CHECK-LABEL: @jumps
// CHECK-NOT: {{deferred|flush}}
func.func @jumps(%x: tensor<?xf64>, %count: i64, %distance: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %k = arith.addi %i, %distance : i64
      %a = sdl.load %u[%k] : tensor<?xf64>
      sdl.store assign %a at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// CHECK-LABEL: @sums
// CHECK-NOT: {{deferred|flush}}
func.func @sums(%x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %total = sdl.map (%n) into(%zero : f64) {
    ^bb0(%i: i64):
      %a = sdl.load %u[%i] inbounds : tensor<?xf64>
      sdl.store add %a at [] inbounds : f64
    }
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %u[%i] inbounds : tensor<?xf64>
      %v = arith.divf %a, %total : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
