// RUN: sdlc-opt --sdl-s-step --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: func @scaled_powers
// CHECK: sdl.host "choose_powers"
// CHECK: scf.if
// CHECK: sdl.call "shift_chains"
func.func @scaled_powers(%d: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %d, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %empty = sdl.empty (%n) : tensor<?xf64>
  %r = sdl.loop (%count) carrying(%d : tensor<?xf64>) {
  ^bb0(%step: i64, %x: tensor<?xf64>):
    %y = sdl.map (%n) into(%empty : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %d[%i] inbounds : tensor<?xf64>
      %b = sdl.load %x[%i] inbounds : tensor<?xf64>
      %p = arith.mulf %a, %b : f64
      sdl.store assign %p at [%i] inbounds : f64
    }
    %sum = sdl.map (%n) into(%zero : f64) {
    ^bb0(%i: i64):
      %a = sdl.load %x[%i] inbounds : tensor<?xf64>
      %b = sdl.load %y[%i] inbounds : tensor<?xf64>
      %p = arith.mulf %a, %b : f64
      sdl.store add %p at [] inbounds : f64
    }
    %z = sdl.map (%n) into(%empty : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %y[%i] inbounds : tensor<?xf64>
      %p = arith.divf %a, %sum : f64
      sdl.store assign %p at [%i] inbounds : f64
    }
    sdl.yield %z : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// The same loop with a division the other way round.
// CHECK-LABEL: func @reciprocals
// CHECK-NOT: sdl.host
func.func @reciprocals(%d: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %d, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %empty = sdl.empty (%n) : tensor<?xf64>
  // expected-remark @below {{a wide value is neither a linear combination of others nor an invariant linear map of one}}
  %r = sdl.loop (%count) carrying(%d : tensor<?xf64>) {
  ^bb0(%step: i64, %x: tensor<?xf64>):
    %y = sdl.map (%n) into(%empty : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %d[%i] inbounds : tensor<?xf64>
      %b = sdl.load %x[%i] inbounds : tensor<?xf64>
      %p = arith.divf %a, %b : f64
      sdl.store assign %p at [%i] inbounds : f64
    }
    %sum = sdl.map (%n) into(%zero : f64) {
    ^bb0(%i: i64):
      %a = sdl.load %x[%i] inbounds : tensor<?xf64>
      %b = sdl.load %y[%i] inbounds : tensor<?xf64>
      %p = arith.mulf %a, %b : f64
      sdl.store add %p at [] inbounds : f64
    }
    %z = sdl.map (%n) into(%empty : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %y[%i] inbounds : tensor<?xf64>
      %p = arith.divf %a, %sum : f64
      sdl.store assign %p at [%i] inbounds : f64
    }
    sdl.yield %z : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
