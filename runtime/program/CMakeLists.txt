# The command line that `sdlc run` and built programs share. None of it is hot.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
add_library(sdlc-program STATIC call.cpp command_line.cpp inputs.cpp main.cpp parameters.cpp run.cpp stats_file.cpp
                                suggest.cpp summary.cpp ticker.cpp)
target_compile_options(sdlc-program PRIVATE -O1)
target_link_libraries(sdlc-program PUBLIC sdlc-formats sdlc-runtime PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
