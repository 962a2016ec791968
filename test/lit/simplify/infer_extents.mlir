// RUN: sdlc-opt --sdl-infer-extents %s | FileCheck %s

// CHECK-LABEL: @kept
// CHECK: sdl.loop {{.*}} fixed [1]
// CHECK-NOT: sdl.dim
func.func @kept(%x: tensor<?xf64>, %count: i64, %done: i1) -> tensor<?xf64> {
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    sdl.break_if %done (%u : tensor<?xf64>)
    %n = sdl.dim %u, 0 : tensor<?xf64>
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

// CHECK-LABEL: @growing
// CHECK: sdl.loop {{.*}} fixed [0]
// CHECK: sdl.dim
func.func @growing(%x: tensor<?xf64>, %count: i64, %value: f64) -> tensor<?xf64> {
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %u: tensor<?xf64>):
    %n = sdl.dim %u, 0 : tensor<?xf64>
    %more = arith.addi %n, %step : i64
    %y = sdl.full %value (%more) : tensor<?xf64>
    sdl.yield %y : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}

// The branch passes on either carried array, so the loop and the branch keep their extents only together.
// CHECK-LABEL: @through_a_branch
// CHECK: sdl.loop {{.*}} fixed [1, 1]
func.func @through_a_branch(%x: tensor<?xf64>, %count: i64) -> tensor<?xf64> {
  %two = arith.constant 2 : i64
  %r:2 = sdl.loop (%count) carrying(%x, %x : tensor<?xf64>, tensor<?xf64>) {
  ^bb0(%step: i64, %a: tensor<?xf64>, %b: tensor<?xf64>):
    %early = arith.cmpi slt, %step, %two : i64
    %chosen = scf.if %early -> tensor<?xf64> {
      sdl.print "early"
      scf.yield %a : tensor<?xf64>
    } else {
      %n = sdl.dim %b, 0 : tensor<?xf64>
      %init = sdl.empty (%n) : tensor<?xf64>
      %sorted = sdl.call "sort" (%b : tensor<?xf64>) into(%init : tensor<?xf64>)
      scf.yield %sorted : tensor<?xf64>
    }
    sdl.yield %chosen, %a : tensor<?xf64>, tensor<?xf64>
  }
  return %r#0 : tensor<?xf64>
}

// Only one side checks that the chosen array has the carried one's extent.
// CHECK-LABEL: @checked_on_one_side
// CHECK: sdl.loop {{.*}} fixed [0]
func.func @checked_on_one_side(%x: tensor<?xf64>, %w: tensor<?xf64>, %count: i64, %first: i1, %second: i1) -> tensor<?xf64> {
  %n = sdl.dim %x, 0 : tensor<?xf64>
  %m = sdl.dim %w, 0 : tensor<?xf64>
  %r = sdl.loop (%count) carrying(%x : tensor<?xf64>) {
  ^bb0(%step: i64, %old: tensor<?xf64>):
    %chosen = scf.if %first -> tensor<?xf64> {
      sdl.print "first"
      scf.yield %w : tensor<?xf64>
    } else {
      scf.yield %old : tensor<?xf64>
    }
    %new = scf.if %second -> tensor<?xf64> {
      %same = sdl.same %n, %m, "{} is not {}"
      %length = sdl.dim %chosen, 0 : tensor<?xf64>
      %init = sdl.empty (%length) : tensor<?xf64>
      %sorted = sdl.call "sort" (%chosen : tensor<?xf64>) into(%init : tensor<?xf64>)
      scf.yield %sorted : tensor<?xf64>
    } else {
      scf.yield %chosen : tensor<?xf64>
    }
    sdl.yield %new : tensor<?xf64>
  }
  return %r : tensor<?xf64>
}
