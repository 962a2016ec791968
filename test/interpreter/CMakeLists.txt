sdlc_unit_test(interpreter-test SOURCES interpreter_test.cpp LIBRARIES sdlc-interp sdlc-runtime)
