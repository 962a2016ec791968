// A rank's share of the ops on arrays other than maps.
#pragma once

#include "lowering/partition/blocks.h"

namespace sdlc::lowering {

void emitLocal(Blocks &blocks, LoadOp load);
void emitLocal(Blocks &blocks, ReshapeOp reshape);
void emitLocal(Blocks &blocks, CallOp call);
void emitLocal(Blocks &blocks, InspectOp inspect);
void emitLocal(Blocks &blocks, ProductOp product);

} // namespace sdlc::lowering
