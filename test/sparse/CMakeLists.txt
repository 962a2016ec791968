sdlc_unit_test(sparse-layout-test SOURCES layout_test.cpp LIBRARIES sdlc-runtime)
