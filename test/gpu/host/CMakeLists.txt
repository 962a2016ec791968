sdlc_unit_test(offload-test SOURCES offload_test.cpp LIBRARIES sdlc-gpu)
target_compile_options(offload-test PRIVATE -O0)
add_dependencies(offload-test sdlc-cuda-sim sdlc-hip-sim)
