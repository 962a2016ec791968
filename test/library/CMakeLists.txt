sdlc_unit_test(gemm-test SOURCES gemm_test.cpp LIBRARIES sdlc-runtime)
