#pragma once

#include "sdlc/control_flow.h"
#include "sdlc/creation.h"
#include "sdlc/elementwise.h"
#include "sdlc/export.h"
#include "sdlc/gather_scatter.h"
#include "sdlc/linalg.h"
#include "sdlc/manipulation.h"
#include "sdlc/products.h"
#include "sdlc/random.h"
#include "sdlc/reductions.h"
#include "sdlc/sorting.h"
#include "sdlc/sparse.h"
#include "sdlc/sparse_matrix.h"
#include "sdlc/stacking.h"
#include "sdlc/statistics.h"

// What generic helpers and tuples of results commonly need. It costs nothing in the precompiled header.
#include <algorithm>
#include <functional>
#include <utility>
