add_library(sdlc-interpreter STATIC access.cpp interpreter.cpp scalar.cpp tape.cpp value.cpp)
sdlc_use_mlir(sdlc-interpreter)
