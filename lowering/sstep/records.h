// A loop may file its wide vectors in a matrix that it never reads, as Lanczos' method keeps its basis. The steps then
// carry a log in that matrix's place: for each step, the vector's coordinates and then its position, or -1.
#pragma once

#include "lowering/sstep/basis.h"

namespace sdlc::lowering::sstep {

/// Fills in `span.records`.
void findRecords(Span &span);

Value emptyLog(Builder &b, const Span &span, const Basis &basis, const Record &record);

/// `mapping` gives the log so far, and the vector's coordinates.
Value appendToLog(Builder &b, const Span &span, const Basis &basis, Record record, Value step,
                  const IRMapping &mapping);

/// `matrix` with the vectors that a block has logged.
Value fileLog(Builder &b, const Span &span, const Basis &basis, const Record &record, Value log, Value matrix);

} // namespace sdlc::lowering::sstep
