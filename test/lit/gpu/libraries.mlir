// RUN: sdlc-opt --sdl-transpose-sums --sdl-call-libraries %s | FileCheck %s

// CHECK-LABEL: @product
// CHECK: sdl.call "contract" (%arg0, %arg1,
// CHECK-NOT: sdl.map
func.func @product(%a: tensor<?x?xf64>, %b: tensor<?x?xf64>, %m: i64, %n: i64, %k: i64) -> tensor<?x?xf64> {
  %zero = arith.constant 0.0 : f64
  %init = sdl.full %zero (%m, %n) : tensor<?x?xf64>
  %c = sdl.map (%m, %n, %k) into(%init : tensor<?x?xf64>) {
  ^bb0(%i: i64, %j: i64, %l: i64):
    %x = sdl.load %a[%i, %l] inbounds : tensor<?x?xf64>
    %y = sdl.load %b[%l, %j] inbounds : tensor<?x?xf64>
    %p = arith.mulf %x, %y : f64
    sdl.store add %p at [%i, %j] inbounds : f64
  }
  return %c : tensor<?x?xf64>
}

// A few points stay in the loop's kernel; more are sorted by a routine.
// CHECK-LABEL: @scatter
// CHECK: scf.if
// CHECK: sdl.loop
// CHECK: sdl.store add
// CHECK: } else {
// CHECK: sdl.loop
// CHECK: sdl.call "scatter"
func.func @scatter(%x: tensor<?xf64>, %at: tensor<?xi64>, %count: i64) -> tensor<?xf64> {
  %length = sdl.dim %x, 0 : tensor<?xf64>
  %n = sdl.dim %at, 0 : tensor<?xi64>
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) fixed [1] {
  ^bb0(%step: i64, %old: tensor<?xf64>):
    %value = arith.sitofp %step : i64 to f64
    %new = sdl.map (%n) into(%old : tensor<?xf64>) {
    ^bb0(%i: i64):
      %j = sdl.load %at[%i] inbounds : tensor<?xi64>
      sdl.store add %value at [%j] : f64
    }
    sdl.yield %new : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// CHECK-LABEL: @columns
// CHECK: %[[T:.*]]:3 = sdl.call "sparse_transpose"
// CHECK: sdl.loop
// CHECK-NOT: sdl.call
// CHECK: sdl.map (%arg1, %arg0) along(%[[T]]#0, %[[T]]#1
// CHECK-NEXT: ^bb0(%[[COLUMN:[a-z0-9]*]]:
// CHECK: sdl.store add {{.*}} at [%[[COLUMN]]]
func.func @columns(%m: i64, %n: i64, %offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>,
                   %x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) fixed [1] {
  ^bb0(%step: i64, %old: tensor<?xf64>):
    %new = sdl.map (%m, %n) along(%offsets, %columns : tensor<?xi64>, tensor<?xi32>) into(%old : tensor<?xf64>) {
    ^bb0(%i: i64, %j: i64, %e: i64):
      %value = sdl.load %values[%e] inbounds : tensor<?xf64>
      sdl.store add %value at [%j] inbounds : f64
    }
    sdl.yield %new : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
