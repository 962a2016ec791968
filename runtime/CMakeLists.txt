# What built code links. Each folder adds its sources; file formats are a separate library.
find_package(fmt REQUIRED)
add_library(sdlc-runtime STATIC core/buffer.cpp core/message.cpp core/team.cpp)
target_include_directories(sdlc-runtime PUBLIC include)
target_link_libraries(sdlc-runtime PUBLIC fmt::fmt-header-only gomp ${CMAKE_DL_LIBS})

add_subdirectory(sparse)
add_subdirectory(routines)
add_subdirectory(formats)
add_subdirectory(api)
add_subdirectory(program)
