# libbacktrace comes with GCC, and maps return addresses to the user's source lines.
file(GLOB gcc_directories /usr/lib/gcc/${CMAKE_LIBRARY_ARCHITECTURE}/*)
find_library(SDLC_BACKTRACE_LIBRARY libbacktrace.a PATHS ${gcc_directories} REQUIRED)
cmake_path(GET SDLC_BACKTRACE_LIBRARY PARENT_PATH backtrace_directory)
set_source_files_properties(src/source_location.cpp PROPERTIES COMPILE_OPTIONS -idirafter${backtrace_directory}/include)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(sdlc-frontend STATIC ${sources})
target_include_directories(sdlc-frontend PUBLIC include)
target_link_libraries(sdlc-frontend PUBLIC ${SDLC_BACKTRACE_LIBRARY})
# Tracing takes milliseconds, so build time matters more here than speed.
target_compile_options(sdlc-frontend PRIVATE -O0)
# These read all of the user's global variables in each pass over a loop.
set_source_files_properties(src/host_state.cpp src/host_probe.cpp PROPERTIES COMPILE_OPTIONS -O2)
add_subdirectory(library)
