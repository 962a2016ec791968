// These hand back what was read, to be compared with another reader's result.

#include <sdlc/sdlc.h>
using namespace sdlc;

auto entries(Sparse<double> A) { return std::tuple{A.row(), A.col(), A.data()}; }
SDLC_EXPORT(entries, inputs("A"), outputs("rows", "columns", "values"));

auto labelled_entries(Sparse<double> A, Vector<double> b) { return std::tuple{A.row(), A.col(), A.data(), b}; }
SDLC_EXPORT(labelled_entries, inputs("A", "b"), outputs("rows", "columns", "values", "labels"));

auto table(Matrix<double> X) { return X; }
SDLC_EXPORT(table, inputs("X"), outputs("values"));
