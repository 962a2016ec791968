// RUN: sdlc-opt --sdl-tidy --sdl-partition %s | sdlc-opt | FileCheck %s

// A sum starts from 0 on each rank, and its init joins the total once.
// CHECK-LABEL: @sum
// CHECK-SAME: sdl.model
// CHECK: %[[SPLIT:.*]] = sdl.divide %{{.*}} class 0
// CHECK: %[[LENGTH:.*]] = sdl.part length %[[SPLIT]]
// CHECK: %[[AXES:.*]] = sdl.grid_axes 0
// CHECK: %[[PART:.*]] = sdl.map (%[[LENGTH]]) into(%cst
// CHECK: %[[TOTAL:.*]] = sdl.allreduce add (%[[PART]] : f64) over(%[[AXES]])
// CHECK: arith.addf %arg1, %[[TOTAL]]
func.func @sum(%x: tensor<?xf64>, %start: f64) -> f64 {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %s = sdl.map (%n) into(%start : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %x[%i] inbounds : tensor<?xf64>
    sdl.store add %a at [] inbounds : f64
  }
  return %s : f64
}

// A random stream follows the index in the whole array.
// CHECK-LABEL: @stream
// CHECK: %[[ORIGIN:.*]] = sdl.part origin
// CHECK: %[[GLOBAL:.*]] = arith.addi %[[LOCAL:.*]], %[[ORIGIN]]
// CHECK: sdl.random %arg0, %arg0, %[[GLOBAL]]
// CHECK: sdl.store assign %{{.*}} at [%[[LOCAL]]]
func.func @stream(%n: i64) -> tensor<?xi64> {
  %init = sdl.empty (%n) : tensor<?xi64>
  %y = sdl.map (%n) into(%init : tensor<?xi64>) {
  ^bb0(%i: i64):
    %bits = sdl.random %n, %n, %i
    sdl.store assign %bits at [%i] inbounds : i64
  }
  return %y : tensor<?xi64>
}

// A stencil in a loop gets ghosts. The halo of the invariant array leaves the loop, and the sum skips the ghosts.
// CHECK-LABEL: @stencil
// CHECK: sdl.divide {{.*}} ghost %c1
// CHECK: %[[FIXED:.*]] = sdl.halo
// CHECK: sdl.loop
// CHECK: %[[FRESH:.*]] = sdl.halo
// CHECK-NOT: sdl.halo
// CHECK: sdl.load %[[FRESH]]
// CHECK: sdl.load %[[FIXED]]
// CHECK: sdl.yield
// CHECK: %[[OWNED:.*]] = sdl.within
// CHECK: arith.select %[[OWNED]]
// CHECK: sdl.allreduce max
func.func @stencil(%x: tensor<?xf64>, %count: i64) -> f64 {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %one = arith.constant 1 : i64
  %zero = arith.constant 0.0 : f64
  %init = sdl.empty (%n) : tensor<?xf64>
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) fixed [1] {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %y = sdl.map (%n) into(%init : tensor<?xf64>) {
    ^bb0(%i: i64):
      %next = arith.addi %i, %one : i64
      %a = sdl.load %u[%next] : tensor<?xf64>
      %b = sdl.load %x[%next] : tensor<?xf64>
      %v = arith.mulf %a, %b : f64
      sdl.store assign %v at [%i] inbounds : f64
    }
    sdl.yield %y : tensor<?xf64>
  }
  %s = sdl.map (%n) into(%zero : f64) {
  ^bb0(%i: i64):
    %a = sdl.load %r[%i] inbounds : tensor<?xf64>
    sdl.store max %a at [] inbounds : f64
  }
  return %s : f64
}

// The second version serves placements that keep the table whole, and has no route.
// CHECK-LABEL: @gather
// CHECK: scf.if
// CHECK: %[[PLAN:.*]], %[[POSITIONS:.*]], %{{.*}} = sdl.route reading
// CHECK: %[[WINDOW:.*]] = sdl.gather %[[PLAN]]
// CHECK: %[[PLACE:.*]] = sdl.load %[[POSITIONS]]
// CHECK: sdl.load %[[WINDOW]][%[[PLACE]]]
// CHECK: } else {
// CHECK-NOT: sdl.route
// CHECK: {sdl.versions}
func.func @gather(%x: tensor<?xf64>, %picks: tensor<?xi64>) -> tensor<?xf64> {
  %n = sdl.dim %picks, 0 : tensor<?xi64>
  %init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.map (%n) into(%init : tensor<?xf64>) {
  ^bb0(%i: i64):
    %j = sdl.load %picks[%i] inbounds : tensor<?xi64>
    %a = sdl.load %x[%j] : tensor<?xf64>
    sdl.store assign %a at [%i] inbounds : f64
  }
  return %y : tensor<?xf64>
}

// CHECK-LABEL: @scatter
// CHECK: sdl.route assigning
// CHECK: sdl.scatter assign
func.func @scatter(%x: tensor<?xi64>, %picks: tensor<?xi64>) -> tensor<?xi64> {
  %n = sdl.dim %picks, 0 : tensor<?xi64>
  %y = sdl.map (%n) into(%x : tensor<?xi64>) {
  ^bb0(%i: i64):
    %j = sdl.load %picks[%i] inbounds : tensor<?xi64>
    sdl.store assign %i at [%j] : i64
  }
  return %y : tensor<?xi64>
}

// CHECK-LABEL: @element
// CHECK: sdl.cover
// CHECK: sdl.broadcast
func.func @element(%x: tensor<?xf64>, %j: i64) -> f64 {
  %a = sdl.load %x[%j] : tensor<?xf64>
  return %a : f64
}

// CHECK-LABEL: @no_distributed_form
// CHECK: %[[WHOLE:.*]] = sdl.allgather fallback
// CHECK: sdl.call "unknown" (%[[WHOLE]]
func.func @no_distributed_form(%x: tensor<?xf64>) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.call "unknown" (%x : tensor<?xf64>) into(%init : tensor<?xf64>)
  return %y : tensor<?xf64>
}
