sdlc_unit_test(memory-limit-test SOURCES memory_limit_test.cpp LIBRARIES sdlc-runtime)
