// RUN: sdlc-opt --sdl-scatter-reductions --sdl-merge-reductions %s | FileCheck %s

// Two chains of two take two rounds.
// CHECK-LABEL: @chains
// CHECK: %[[FIRST:.*]]:2 = sdl.allreduce add, max (%arg0, %arg1 : f64, f64)
// CHECK-DAG: %[[A:.*]] = arith.negf %[[FIRST]]#0
// CHECK-DAG: %[[B:.*]] = arith.negf %[[FIRST]]#1
// CHECK: sdl.allreduce add, min (%[[A]], %[[B]] : f64, f64)
// CHECK-NOT: sdl.allreduce
func.func @chains(%x: f64, %y: f64, %axes: i64) -> (f64, f64) {
  %a = sdl.allreduce add (%x : f64) over(%axes)
  %b = arith.negf %a : f64
  %c = sdl.allreduce add (%b : f64) over(%axes)
  %d = sdl.allreduce max (%y : f64) over(%axes)
  %e = arith.negf %d : f64
  %f = sdl.allreduce min (%e : f64) over(%axes)
  return %c, %f : f64, f64
}

// What follows a check stays after it.
// CHECK-LABEL: @guarded
// CHECK: sdl.allreduce min
// CHECK: sdl.require
// CHECK: sdl.allreduce add
func.func @guarded(%ok: i1, %y: f64, %axes: i64) -> f64 {
  %all = sdl.allreduce min (%ok : i1) over(%axes)
  sdl.require %all, "not all"
  %sum = sdl.allreduce add (%y : f64) over(%axes)
  return %sum : f64
}

// CHECK-LABEL: @part_of_a_sum
// CHECK-NOT: sdl.allreduce
// CHECK: sdl.reduce_scatter add %arg0 over %arg1
func.func @part_of_a_sum(%x: tensor<?xf64>, %axes: i64, %from: !sdl.split, %to: !sdl.split) -> tensor<?xf64> {
  %n = sdl.part length %to
  %sum = sdl.allreduce add (%x : tensor<?xf64>) over(%axes)
  %own = sdl.all_to_all %sum from(%from) to(%to) (%n) : tensor<?xf64>
  return %own : tensor<?xf64>
}
