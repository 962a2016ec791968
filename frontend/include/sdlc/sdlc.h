#pragma once

#include "sdlc/control_flow.h"
#include "sdlc/creation.h"
#include "sdlc/elementwise.h"
#include "sdlc/export.h"
#include "sdlc/gather_scatter.h"
#include "sdlc/manipulation.h"
#include "sdlc/products.h"
#include "sdlc/reductions.h"
#include "sdlc/sparse_matrix.h"
