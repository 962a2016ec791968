add_executable(program-generator arguments.cpp arithmetic.cpp compare.cpp main.cpp movement.cpp program.cpp scope.cpp
                                 signature.cpp statements.cpp terms.cpp)
target_compile_options(program-generator PRIVATE -O1)
# Compiled programs are loaded into this one, and find the runtime in it.
set_target_properties(program-generator PROPERTIES ENABLE_EXPORTS ON)
# The C++ library comes first, or its operator new would be taken from the front end, along with a second main.
target_link_libraries(program-generator PRIVATE stdc++ sdlc-frontend sdlc-interp
                                                "$<LINK_LIBRARY:WHOLE_ARCHIVE,sdlc-runtime>")
