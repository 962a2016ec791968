// RUN: sdlc-opt --sdl-inline-views %s | FileCheck %s

// CHECK-LABEL: @shifted
// CHECK: sdl.map
// CHECK: %[[K:.*]] = arith.addi %{{.*}}, %arg2
// CHECK-NEXT: sdl.load %arg0[%[[K]]]
// CHECK-NEXT: sdl.store add
// CHECK-NOT: sdl.map
func.func @shifted(%x: tensor<?xf64>, %n: i64, %start: i64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %y_init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%y_init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %k = arith.addi %i, %start : i64
    %v = sdl.load %x[%k] inbounds : tensor<?xf64>
    sdl.store assign %v at [%i] inbounds : f64
  }
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %y[%i] inbounds : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  return %s : f64
}

// CHECK-LABEL: @computed
// CHECK-COUNT-2: sdl.map
func.func @computed(%x: tensor<?xf64>) -> f64 {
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
  return %s : f64
}
