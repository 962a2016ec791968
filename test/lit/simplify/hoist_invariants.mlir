// RUN: sdlc-opt --sdl-hoist-invariants %s | FileCheck %s

// CHECK-LABEL: @invariant
// CHECK: sdl.math "exp"
// CHECK: sdl.loop
// CHECK: arith.addf
func.func @invariant(%x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %e_init = sdl.empty (%n) : tensor<?xf64>
    %e = sdl.map (%n) into(%e_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %x[%i] inbounds : tensor<?xf64>
      %v = sdl.math "exp"(%a) : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %u[%i] inbounds : tensor<?xf64>
      %b = sdl.load %e[%i] inbounds : tensor<?xf64>
      %v = arith.addf %a, %b : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// The check may be what keeps the map in bounds, and must not fail if the loop has no iteration.
// CHECK-LABEL: @guarded
// CHECK: scf.if
// CHECK: sdl.require
// CHECK: sdl.math "exp"
// CHECK: sdl.loop
func.func @guarded(%x: tensor<?xf64>, %count: i64, %ok: i1) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    sdl.require %ok, "out of range"
    %e_init = sdl.empty (%n) : tensor<?xf64>
    %e = sdl.map (%n) into(%e_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %x[%i] inbounds : tensor<?xf64>
      %v = sdl.math "exp"(%a) : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %u[%i] inbounds : tensor<?xf64>
      %b = sdl.load %e[%i] inbounds : tensor<?xf64>
      %v = arith.addf %a, %b : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// CHECK-LABEL: @after_an_exit
// CHECK-NOT: scf.if
// CHECK: sdl.loop
// CHECK: sdl.require
// CHECK: sdl.math "exp"
func.func @after_an_exit(%x: tensor<?xf64>, %count: i64, %ok: i1, %done: i1) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    sdl.break_if %done (%u : tensor<?xf64>)
    sdl.require %ok, "out of range"
    %e_init = sdl.empty (%n) : tensor<?xf64>
    %e = sdl.map (%n) into(%e_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %x[%i] inbounds : tensor<?xf64>
      %v = sdl.math "exp"(%a) : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %u[%i] inbounds : tensor<?xf64>
      %b = sdl.load %e[%i] inbounds : tensor<?xf64>
      %v = arith.addf %a, %b : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// CHECK-LABEL: @transposition_behind_an_exit
// CHECK: sdl.call "sparse_transpose"
// CHECK: sdl.loop
// CHECK: sdl.require
func.func @transposition_behind_an_exit(%offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>, %fences: i64, %ok: i1) -> f64 {
  %entries = sdl.dim %values, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %r = sdl.loop (%entries) carrying(%zero : f64) {
  ^bb0(%step: i64, %s: f64):
    %done = arith.cmpf ogt, %s, %zero : f64
    sdl.break_if %done (%s : f64)
    sdl.require %ok, "too many rows"
    %o = sdl.empty (%fences) : tensor<?xi64>
    %c = sdl.empty (%entries) : tensor<?xi32>
    %w = sdl.empty (%entries) : tensor<?xf64>
    %t:3 = sdl.call "sparse_transpose" (%offsets, %columns, %values : tensor<?xi64>, tensor<?xi32>, tensor<?xf64>) into(%o, %c, %w : tensor<?xi64>, tensor<?xi32>, tensor<?xf64>)
    %next = sdl.load %t#2[%step] : tensor<?xf64>
    sdl.yield %next : f64
  }
  return %r : f64
}
