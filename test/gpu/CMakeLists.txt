add_subdirectory(simulator)
add_subdirectory(host)
add_subdirectory(routines)
