// RUN: sdlc-opt --sdl-simplify --sdl-fuse --sdl-plan-memory %s | FileCheck %s

// CHECK-LABEL: @in_place
// CHECK: sdl.retain %arg0
// CHECK: ^bb0(%{{.*}}: i64, %[[U:.*]]: tensor<?xf64>):
// CHECK: sdl.sweep {{.*}} reusing(%[[U]] : tensor<?xf64>) for [0]
// CHECK: sdl.release %[[U]]
func.func @in_place(%x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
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

// CHECK-LABEL: @reads_elsewhere
// CHECK-NOT: reusing
// CHECK: sdl.release
func.func @reads_elsewhere(%x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %y_init = sdl.empty (%n) : tensor<?xf64>
    %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %k = arith.addi %i, %step : i64
      %v = sdl.load %u[%k] : tensor<?xf64>
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// The product is read only within its tile, so the sweep does not yield it.
// CHECK-LABEL: @tile
// CHECK: sdl.sweep {{.*}} -> f64 {
// CHECK-NEXT: sdl.product
func.func @tile(%offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>, %x: tensor<?xf64>) -> f64 {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %y_init = sdl.full %zero (%n) : tensor<?xf64>
  %y = sdl.map (%n, %n) along(%offsets, %columns : tensor<?xi64>, tensor<?xi32>) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64, %j: i64, %e: i64):
    %a = sdl.load %values[%e] inbounds : tensor<?xf64>
    %b = sdl.load %x[%j] inbounds : tensor<?xf64>
    %v = arith.mulf %a, %b : f64
    sdl.store add %v at [%i] inbounds : f64
  }
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %y[%i] inbounds : tensor<?xf64>
    %b = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = arith.mulf %a, %b : f64
    sdl.store add %v at [] inbounds : f64
  }
  return %s : f64
}
