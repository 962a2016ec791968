// RUN: sdlc-opt --sdl-simplify --sdl-reorder-loops %s | FileCheck %s

// CHECK-LABEL: @positions_alike
// CHECK: %[[A:.*]] = sdl.inspect reorder
// CHECK: sdl.permute %[[A]]
// CHECK: %[[R:.*]] = sdl.loop
// CHECK: sdl.permute back %[[A]], %[[R]]
func.func @positions_alike(%offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>, %x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %y_init = sdl.full %zero (%n) : tensor<?xf64>
    %y = sdl.map (%n, %n) along(%offsets, %columns : tensor<?xi64>, tensor<?xi32>) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64, %j: i64, %e: i64):
      %a = sdl.load %values[%e] inbounds : tensor<?xf64>
      %b = sdl.load %u[%j] inbounds : tensor<?xf64>
      %v = arith.mulf %a, %b : f64
      sdl.store add %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// CHECK-LABEL: @reads_one_position
// CHECK-NOT: reorder
// CHECK-NOT: sdl.permute
func.func @reads_one_position(%offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>, %x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %p_init = sdl.full %zero (%n) : tensor<?xf64>
    %p = sdl.map (%n, %n) along(%offsets, %columns : tensor<?xi64>, tensor<?xi32>) into(%p_init : tensor<?xf64>) {
    ^bb0(%i: i64, %j: i64, %e: i64):
      %a = sdl.load %values[%e] inbounds : tensor<?xf64>
      %b = sdl.load %u[%j] inbounds : tensor<?xf64>
      %v = arith.mulf %a, %b : f64
      sdl.store add %v at [%i] inbounds : f64
    }
    %s = sdl.load %p[%step] : tensor<?xf64>
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %a = sdl.load %p[%i] inbounds : tensor<?xf64>
      %v = arith.mulf %a, %s : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
