// RUN: sdlc-opt --sdl-inspect-matrices %s | FileCheck %s

// CHECK-LABEL: @repeated
// CHECK: %[[A:.*]] = sdl.inspect
// CHECK: sdl.loop
// CHECK: sdl.product %[[A]]
func.func @repeated(%offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>, %x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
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

// CHECK-LABEL: @transposed_once
// CHECK-NOT: sdl.inspect
// CHECK: sdl.map {{.*}} along
func.func @transposed_once(%offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>, %x: tensor<?xf64>) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %y_init = sdl.full %zero (%n) : tensor<?xf64>
  %y = sdl.map (%n, %n) along(%offsets, %columns : tensor<?xi64>, tensor<?xi32>) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64, %j: i64, %e: i64):
    %a = sdl.load %values[%e] inbounds : tensor<?xf64>
    %b = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = arith.mulf %a, %b : f64
    sdl.store add %v at [%j] inbounds : f64
  }
  return %y : tensor<?xf64>
}

// CHECK-LABEL: @transposed_already
// CHECK: %[[T:.*]]:3 = sdl.call "sparse_transpose"
// CHECK: sdl.inspect ({{.*}}) %[[T]]#0, %[[T]]#1, %[[T]]#2
// CHECK: sdl.loop
// CHECK-NOT: sparse_transpose
func.func @transposed_already(%offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>, %x: tensor<?xf64>, %count: i64) -> (tensor<?xf64>, tensor<?xf64>) {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %fences = sdl.dim %offsets, 0 : tensor<?xi64>
  %entries = sdl.dim %values, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %o = sdl.empty (%fences) : tensor<?xi64>
  %c = sdl.empty (%entries) : tensor<?xi32>
  %w = sdl.empty (%entries) : tensor<?xf64>
  %t:3 = sdl.call "sparse_transpose" (%offsets, %columns, %values : tensor<?xi64>, tensor<?xi32>, tensor<?xf64>) into(%o, %c, %w : tensor<?xi64>, tensor<?xi32>, tensor<?xf64>)
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %y_init = sdl.full %zero (%n) : tensor<?xf64>
    %y = sdl.map (%n, %n) along(%offsets, %columns : tensor<?xi64>, tensor<?xi32>) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64, %j: i64, %e: i64):
      %a = sdl.load %values[%e] inbounds : tensor<?xf64>
      %b = sdl.load %u[%i] inbounds : tensor<?xf64>
      %v = arith.mulf %a, %b : f64
      sdl.store add %v at [%j] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r, %t#2 : tensor<?xf64>, tensor<?xf64>
}
