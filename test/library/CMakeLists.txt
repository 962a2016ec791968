sdlc_unit_test(gemm-test SOURCES gemm_test.cpp LIBRARIES sdlc-runtime)
foreach(bytes 16 32)
  add_test(NAME gemm-test-${bytes}-byte-vectors COMMAND gemm-test --gtest_filter=Gemm*)
  set_tests_properties(gemm-test-${bytes}-byte-vectors PROPERTIES ENVIRONMENT SDLC_VECTOR_BYTES=${bytes})
endforeach()

# test/ranks/test_routines.py starts this one on several ranks.
add_executable(split-routines-test split_routines_test.cpp)
target_compile_options(split-routines-test PRIVATE -O1)
target_link_libraries(split-routines-test PRIVATE sdlc-distributed GTest::gtest_main)
