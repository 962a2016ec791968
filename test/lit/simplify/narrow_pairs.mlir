// RUN: sdlc-opt --sdl-narrow-pairs %s | FileCheck %s

// CHECK-LABEL: @one_row
// CHECK: sdl.map (%arg1, %arg2)
// CHECK: sdl.store max
// CHECK-NOT: sdl.map
func.func @one_row(%X: tensor<?x?xf64>, %n: i64, %d: i64, %row: i64) -> tensor<?xf64> {
  %zero = arith.constant 0.0 : f64
  %init = sdl.full %zero (%n, %n) : tensor<?x?xf64>
  %D = sdl.map (%n, %n, %d) into(%init : tensor<?x?xf64>) {
  ^bb0(%i: i64, %j: i64, %k: i64):
    %a = sdl.load %X[%i, %k] inbounds : tensor<?x?xf64>
    %b = sdl.load %X[%j, %k] inbounds : tensor<?x?xf64>
    %v = arith.subf %a, %b : f64
    sdl.store max %v at [%i, %j] inbounds : f64
  }
  %y_init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %v = sdl.load %D[%row, %i] inbounds : tensor<?x?xf64>
    sdl.store assign %v at [%i] inbounds : f64
  }
  return %y : tensor<?xf64>
}

// CHECK-LABEL: @transposed
// CHECK: ^bb0(%[[I:.*]]: i64, %[[J:.*]]: i64, %[[K:.*]]: i64)
// CHECK-NEXT: sdl.load %arg0[%[[J]], %[[K]]]
// CHECK: sdl.store max {{.*}} at [%[[I]], %[[J]]]
// CHECK-NOT: sdl.map
func.func @transposed(%X: tensor<?x?xf64>, %n: i64, %d: i64) -> tensor<?x?xf64> {
  %zero = arith.constant 0.0 : f64
  %init = sdl.full %zero (%n, %n) : tensor<?x?xf64>
  %D = sdl.map (%n, %n, %d) into(%init : tensor<?x?xf64>) {
  ^bb0(%i: i64, %j: i64, %k: i64):
    %a = sdl.load %X[%i, %k] inbounds : tensor<?x?xf64>
    %b = sdl.load %X[%j, %k] inbounds : tensor<?x?xf64>
    %v = arith.subf %a, %b : f64
    sdl.store max %v at [%i, %j] inbounds : f64
  }
  %empty = sdl.empty (%n, %n) : tensor<?x?xf64>
  %T = sdl.map (%n, %n) into(%empty : tensor<?x?xf64>) {
  ^bb0(%i: i64, %j: i64):
    %v = sdl.load %D[%j, %i] inbounds : tensor<?x?xf64>
    sdl.store assign %v at [%i, %j] inbounds : f64
  }
  return %T : tensor<?x?xf64>
}
