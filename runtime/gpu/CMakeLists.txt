# What code built for a GPU links besides sdlc-runtime. It needs no vendor's toolkit. Each folder adds its sources.
add_library(sdlc-gpu STATIC driver.cpp)
target_link_libraries(sdlc-gpu PUBLIC sdlc-runtime)
