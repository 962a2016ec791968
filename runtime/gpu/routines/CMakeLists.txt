target_sources(sdlc-gpu PRIVATE chebyshev.cpp contract.cpp eigen.cpp libraries.cpp matrices.cpp orthogonal.cpp random.cpp scan.cpp
                                scatter.cpp sort.cpp sparse_patterns.cpp triangular.cpp)
foreach(unit chebyshev contract eig eigh orientation orthogonal random scan scatter sort sparse_patterns triangular)
  sdlc_add_device_unit(${unit} ${unit}.device.cpp)
endforeach()

# Each simulator's stand-in for its vendor's libraries lies beside it.
add_library(sdlc-simulated-libraries OBJECT simulated_libraries.cpp)
set_target_properties(sdlc-simulated-libraries PROPERTIES CXX_VISIBILITY_PRESET hidden)
foreach(simulator sdlc-cuda-sim sdlc-hip-sim)
  add_library(${simulator}-libraries MODULE $<TARGET_OBJECTS:sdlc-simulated-libraries>)
  target_link_libraries(${simulator}-libraries PRIVATE ${simulator} sdlc-runtime)
  target_link_options(${simulator}-libraries PRIVATE -Wl,--exclude-libs,ALL)
endforeach()
