add_executable(planner-probe probe.cpp)
target_compile_options(planner-probe PRIVATE -O1)
target_link_libraries(planner-probe PRIVATE sdlc-planner)
