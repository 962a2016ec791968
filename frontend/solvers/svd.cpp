// The reduced singular value decomposition
//
// A = U diag(S) Vt for an m x n matrix of any rank, with r = min(m, n). A sparse A is made dense; tsvd finds a few
// singular values in far less time and memory.
#include <sdlc/sdlc.h>
#include <sdlc/variants.h>
using namespace sdlc;

auto svd(Matrix<Stored<"A">::value_type> A) { return linalg::svd(A); }
SDLC_EXPORT(svd, inputs(arg("A", "the matrix")),
            outputs(arg("U", "m x r, with orthonormal columns"), arg("S", "the r singular values, descending"),
                    arg("Vt", "r x n, with orthonormal rows, whose largest elements are positive")));
