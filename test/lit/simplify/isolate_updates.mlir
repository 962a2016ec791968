// RUN: sdlc-opt --sdl-isolate-updates %s | FileCheck %s

// CHECK-LABEL: @other_elements
// CHECK: %[[T:.*]] = sdl.map
// CHECK: arith.negf
// CHECK: sdl.map {{.*}} into(%arg0
// CHECK: sdl.load %[[T]]
func.func @other_elements(%x: tensor<?xf64>, %m: i64, %shift: i64) -> tensor<?xf64> {
  %y = sdl.map (%m) into(%x : tensor<?xf64>) {
  ^bb0(%i: i64):
    %k = arith.addi %i, %shift : i64
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    %v = arith.negf %a : f64
    sdl.store assign %v at [%k] inbounds : f64
  }
  return %y : tensor<?xf64>
}

// CHECK-LABEL: @own_element
// CHECK: sdl.map
// CHECK-NOT: sdl.map
func.func @own_element(%x: tensor<?xf64>, %m: i64, %shift: i64) -> tensor<?xf64> {
  %y = sdl.map (%m) into(%x : tensor<?xf64>) {
  ^bb0(%i: i64):
    %k = arith.addi %i, %shift : i64
    %a = sdl.load %x[%k] inbounds : tensor<?xf64>
    %v = arith.negf %a : f64
    sdl.store assign %v at [%k] inbounds : f64
  }
  return %y : tensor<?xf64>
}
