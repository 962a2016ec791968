// RUN: sdlc-opt --split-input-file --verify-diagnostics %s

func.func @load(%A: tensor<?x?xf64>, %i: i64) {
  // expected-error @+1 {{has 1 indices for an array of rank 2}}
  %v = sdl.load %A[%i] : tensor<?x?xf64>
  return
}

// -----

func.func @dim(%x: tensor<?xf64>) {
  // expected-error @+1 {{asks for axis 1 of an array of rank 1}}
  %n = sdl.dim %x, 1 : tensor<?xf64>
  return
}

// -----

func.func @math(%x: f64) {
  // expected-error @+1 {{knows no function 'pow' of 1 operands}}
  %y = sdl.math "pow"(%x) : f64
  return
}

// -----

func.func @stores(%x: tensor<?xf64>, %n: i64) {
  // expected-error @+1 {{has 0 stores for 1 results}}
  %y = sdl.map (%n) into(%x : tensor<?xf64>) {
  ^bb0(%i: i64):
    %v = sdl.load %x[%i] : tensor<?xf64>
  }
  return
}

// -----

func.func @failing_body(%s: f64, %n: i64, %ok: i1) {
  %y = sdl.map (%n) into(%s : f64) {
  ^bb0(%i: i64):
    // expected-error @+1 {{cannot stand in a map}}
    sdl.require %ok, "no"
    sdl.store add %s at [] : f64
  }
  return
}

// -----

func.func @exit(%s: f64, %n: i64, %done: i1) {
  %r = sdl.loop (%n) carrying(%s : f64) {
  ^bb0(%i: i64, %t: f64):
    // expected-error @+1 {{passes ('i64') where ('f64') is expected}}
    sdl.break_if %done (%i : i64)
    sdl.yield %t : f64
  }
  return
}
