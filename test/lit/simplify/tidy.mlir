// RUN: sdlc-opt --sdl-tidy %s | FileCheck %s

// CHECK-LABEL: @copy
// CHECK-NEXT: return %arg0
func.func @copy(%x: tensor<?xf64>) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %y_init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %v = sdl.load %x[%i] inbounds : tensor<?xf64>
    sdl.store assign %v at [%i] inbounds : f64
  }
  return %y : tensor<?xf64>
}

// CHECK-LABEL: @repeated
// CHECK: %[[S:.*]] = sdl.map
// CHECK-NOT: sdl.map
// CHECK: return %[[S]], %[[S]]
func.func @repeated(%x: tensor<?xf64>) -> (f64, f64) {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %zero = arith.constant 0.0 : f64
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  %t = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  return %s, %t : f64, f64
}

// CHECK-LABEL: @equal_extents
// CHECK: sdl.same %arg0, %arg1
// CHECK-NEXT: return %arg0, %arg0
func.func @equal_extents(%m: i64, %n: i64) -> (i64, i64) {
  %k = sdl.same %m, %n, "{} is not {}"
  return %k, %n : i64, i64
}

// CHECK-LABEL: @cube
// CHECK-COUNT-2: arith.mulf
// CHECK-NOT: sdl.math
func.func @cube(%x: f64) -> f64 {
  %three = arith.constant 3.0 : f64
  %y = sdl.math "pow"(%x, %three) : f64
  return %y : f64
}

// CHECK-LABEL: @zero_padding
// CHECK-NOT: arith.select
// CHECK: return
func.func @zero_padding(%x: tensor<?xf64>, %i: i64) -> f64 {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %low = arith.constant 0 : i64
  %zero = arith.constant 0.0 : f64
  %inside = sdl.within %i, %low, %n
  %a = sdl.load %x[%i] : tensor<?xf64>
  %v = arith.select %inside, %a, %zero : f64
  return %v : f64
}
