#pragma once

// The solver library: docs/solvers.md.

#include "sdlc/solvers/bicgstab.h"
#include "sdlc/solvers/cg.h"
#include "sdlc/solvers/common.h"
#include "sdlc/solvers/cx.h"
#include "sdlc/solvers/gmres.h"
#include "sdlc/solvers/kernel_ridge.h"
#include "sdlc/solvers/kmeans.h"
#include "sdlc/solvers/lasso.h"
#include "sdlc/solvers/local_cluster.h"
#include "sdlc/solvers/logistic.h"
#include "sdlc/solvers/lsqr.h"
#include "sdlc/solvers/minres.h"
#include "sdlc/solvers/nmf.h"
#include "sdlc/solvers/pagerank.h"
#include "sdlc/solvers/ridge.h"
#include "sdlc/solvers/spectral_embedding.h"
#include "sdlc/solvers/tsvd.h"
