// RUN: sdlc-opt --sdl-tidy %s | FileCheck %s

// CHECK-LABEL: @division
// CHECK-DAG: %[[Q:.*]] = arith.constant -4 : i64
// CHECK-DAG: %[[R:.*]] = arith.constant 1 : i64
// CHECK-DAG: %[[Z:.*]] = arith.constant 0 : i64
// CHECK: return %[[Q]], %[[R]], %[[Z]]
func.func @division() -> (i64, i64, i64) {
  %a = arith.constant -7 : i64
  %b = arith.constant 2 : i64
  %zero = arith.constant 0 : i64
  %q = sdl.floordiv %a, %b : i64
  %r = sdl.mod %a, %b : i64
  %z = sdl.floordiv %a, %zero : i64
  return %q, %r, %z : i64, i64, i64
}

// Out of range a load gives zero, so only one that is in bounds is the array's value.
// CHECK-LABEL: @full
// CHECK: %[[INSIDE:.*]] = sdl.within %arg2, %{{.*}}, %arg0
// CHECK: %[[L:.*]] = arith.select %[[INSIDE]], %arg1, %cst
// CHECK: return %arg0, %arg1, %[[L]]
func.func @full(%n: i64, %v: f64, %i: i64) -> (i64, f64, f64) {
  %x = sdl.full %v (%n) : tensor<?xf64>
  %m = sdl.dim %x, 0 : tensor<?xf64>
  %a = sdl.load %x[%i] inbounds : tensor<?xf64>
  %b = sdl.load %x[%i] : tensor<?xf64>
  return %m, %a, %b : i64, f64, f64
}
