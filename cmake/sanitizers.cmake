# `sdlc` passes the same flags when it compiles a user's file and links a kernel.
option(SDLC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(SDLC_SANITIZE)
  # Generated code and MLIR carry no type information for the checks of function types and virtual tables.
  set(SDLC_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all)
  add_compile_options(${SDLC_SANITIZER_FLAGS} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${SDLC_SANITIZER_FLAGS})
endif()
