"""The groups of the solver library's cases, each with its own geometric mean."""

GROUP = "library"
BARE = "library, bare BLAS or LAPACK"
