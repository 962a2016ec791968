# test_network.py starts this on several ranks.
add_executable(network-test collectives_test.cpp layouts_test.cpp)
target_link_libraries(network-test PRIVATE sdlc-distributed GTest::gtest)
