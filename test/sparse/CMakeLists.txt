sdlc_unit_test(sparse-layout-test SOURCES layout_test.cpp LIBRARIES sdlc-runtime)

add_executable(sparse-row-block-test row_block_test.cpp)
target_link_libraries(sparse-row-block-test PRIVATE sdlc-distributed GTest::gtest)
