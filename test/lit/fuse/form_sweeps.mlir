// RUN: sdlc-opt --sdl-form-sweeps %s | FileCheck %s

// CHECK-LABEL: @chain
// CHECK: sdl.sweep {{.*}} axes [0, 0] depths [0, 0] reach 0
// CHECK-NOT: sdl.sweep
func.func @chain(%x: tensor<?xf64>) -> (tensor<?xf64>, f64) {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %y_init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = sdl.math "exp"(%a) : f64
    sdl.store assign %v at [%i] inbounds : f64
  }
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %y[%i] inbounds : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  return %y, %s : tensor<?xf64>, f64
}

// CHECK-LABEL: @global_dependence
// CHECK-COUNT-2: sdl.sweep {{.*}} axes [0] depths [0]
func.func @global_dependence(%x: tensor<?xf64>) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  %y_init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = arith.mulf %a, %s : f64
    sdl.store assign %v at [%i] inbounds : f64
  }
  return %y : tensor<?xf64>
}

// CHECK-LABEL: @neighbours
// CHECK: sdl.sweep {{.*}} depths [0, 1] reach 2
func.func @neighbours(%x: tensor<?xf64>) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %two = arith.constant 2 : i64
  %y_init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = sdl.math "exp"(%a) : f64
    sdl.store assign %v at [%i] inbounds : f64
  }
  %z_init = sdl.empty (%n) : tensor<?xf64>
  %z = sdl.map (%n) into(%z_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %k = arith.addi %i, %two : i64
    %a = sdl.load %y[%k] : tensor<?xf64>
    %b = sdl.load %y[%i] inbounds : tensor<?xf64>
    %v = arith.subf %a, %b : f64
    sdl.store assign %v at [%i] inbounds : f64
  }
  return %z : tensor<?xf64>
}

// CHECK-LABEL: @rows_differ_by_a_margin
// CHECK: %[[ROWS:.*]] = arith.maxsi
// CHECK-NEXT: sdl.sweep (%[[ROWS]]) axes [0, 0]
func.func @rows_differ_by_a_margin(%x: tensor<?xf64>, %zero: f64) -> (f64, f64) {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %margin = arith.constant -2 : i64
  %m = arith.addi %n, %margin : i64
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  %t = sdl.map (%m) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    sdl.store max %a at [] inbounds : f64
  }
  return %s, %t : f64, f64
}
