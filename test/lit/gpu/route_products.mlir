// RUN: sdlc-opt --sdl-route-products %s | FileCheck %s

// CHECK: %[[PLAN:.*]], %[[AT:.*]], %[[LENGTH:.*]] = sdl.route reading
// CHECK: sdl.inspect (%{{.*}}, %[[LENGTH]]) %arg1, %[[AT]], %arg3 for %arg0 :
// CHECK: %[[BACK:.*]], %{{.*}}, %{{.*}} = sdl.route combining
// CHECK: %[[WINDOW:.*]] = sdl.gather %[[PLAN]], %arg4
// CHECK: sdl.product %{{.*}}, %[[WINDOW]]
// CHECK: %[[PART:.*]] = sdl.product
// CHECK: sdl.scatter add %[[BACK]], %[[PART]]
func.func @normal(%whole: i64, %offsets: tensor<?xi64>, %columns: tensor<?xi32>, %values: tensor<?xf64>,
                  %x: tensor<?xf64>) -> tensor<?xf64> {
  %zero = arith.constant 0 : i64
  %split = sdl.divide %whole class 0 like %whole ghost %zero
  %n = sdl.part length %split
  %a = sdl.inspect (%n, %n) %offsets, %columns, %values for %whole split(%split, %split)
      : tensor<?xi64>, tensor<?xi32>, tensor<?xf64>
  %t = sdl.inspect transposed (%n, %n) %offsets, %columns, %values for %whole split(%split, %split)
      : tensor<?xi64>, tensor<?xi32>, tensor<?xf64>
  %init = sdl.empty (%n) : tensor<?xf64>
  %y = sdl.product %a, %x into(%init) : tensor<?xf64>
  %z = sdl.product %t, %y into(%init) : tensor<?xf64>
  return %z : tensor<?xf64>
}
