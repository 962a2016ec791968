set(products blocks.cpp diagonal_product.cpp slice_product.cpp triangle.cpp)
target_sources(sdlc-runtime PRIVATE ${products} csr.cpp diagonal_packing.cpp inspect.cpp ordering.cpp slice_packing.cpp)
set_source_files_properties(${products} TARGET_DIRECTORY sdlc-runtime PROPERTIES COMPILE_OPTIONS -falign-loops=32)
