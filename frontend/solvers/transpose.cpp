// The transpose of a dense or sparse matrix
#include <sdlc/sdlc.h>
#include <sdlc/variants.h>
using namespace sdlc;

auto transpose(Stored<"A"> A) { return sdlc::transpose(A); }
SDLC_EXPORT(transpose, inputs(arg("A", "an m x n matrix")), outputs(arg("C", "its transpose, sparse if A is")));
