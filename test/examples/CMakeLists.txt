# `sdlc` compiles these files, not the build. This target only gives their commands to clang-tidy and to editors.
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp
     ${PROJECT_SOURCE_DIR}/tools/benchmarks/kernels/*.cpp ${PROJECT_SOURCE_DIR}/test/driver/interface.cpp)
add_library(sdlc-kernels OBJECT EXCLUDE_FROM_ALL ${kernels})
target_link_libraries(sdlc-kernels PRIVATE sdlc-frontend)
target_compile_options(sdlc-kernels PRIVATE -Wno-unused-variable)
